#include "capture/project.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <nlohmann/json.hpp>

#include "languages/cxx/clang.h"
#include "languages/cxx/requests.h"
#include "oracles/toolchain/compiler_line.h"
#include "oracles/toolchain/intake.h"
#include "oracles/validity/host/stand_in.h"
#include "reducer/case_reader.h"
#include "support/command_line.h"
#include "support/error.h"

namespace gpu_reduce::capture {

Project::Project(const fs::path& folder, const fs::path& bad, const std::optional<fs::path>& good)
    : bad_(databaseOf(bad, folder)) {
  if (good)
    good_ = databaseOf(*good, folder);
}

/// The nearest above the product, or else the project's own.
Project::Database Project::databaseOf(const fs::path& product, const fs::path& folder) try {
  constexpr const char* kName = "compile_commands.json";
  fs::path place = fs::weakly_canonical(fs::absolute(product));
  while (place.has_relative_path() && !fs::exists(place / kName))
    place = place.parent_path();
  const fs::path path = (place.has_relative_path() ? place : folder) / kName;
  if (!fs::exists(path))
    throw Error(
        "there is no {} above {}, nor in {}; configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, or "
        "build under 'bear --'",
        kName, product.native(), folder.native());

  Database database;
  for (const nlohmann::json& item : nlohmann::json::parse(readFile(path))) {
    const fs::path directory = item.at("directory").get<std::string>(),
                   unit = normal(directory / item.at("file").get<std::string>());
    const Words words = item.contains("arguments")
                            ? item["arguments"].get<Words>()
                            : splitCommandLine(item.at("command").get<std::string>());
    const Words outputs = CompilerLine(words).valuesOf(CompilerLine::Role::Output);
    if (Source(unit).isCFamily())
      database[unit] = {directory,
                        directory / (outputs.empty() ? unit.stem().native() + ".o" : outputs[0]),
                        joinCommandLine(words)};
  }
  return database;
} catch (const nlohmann::json::exception& error) {
  throw Error("the compile_commands.json of {} is damaged: {}", product.native(), error.what());
}

Case Project::unitWith(const std::string& kernel, int capability,
                       const std::stop_token& stop) const {
  const auto found = llvm::find_if(bad_, [&](const auto& entry) {
    return fs::exists(entry.second.object) &&
           llvm::StringRef(readFile(entry.second.object)).contains(kernel);
  });
  if (found == bad_.end() || (good_ && !good_->contains(found->first)))
    throw Error("no object that compile_commands.json names has it");
  const auto& [unit, bad] = *found;
  const Entry good =
      good_ ? good_->at(unit) : Entry{bad.directory, {}, bad.command + " -Xptxas -O0"};

  const Case stated = readCase({{unit}, {{"good", {good.command}}, {"bad", {bad.command}}}});
  Setup setup = *stated.setup;
  setup.good.typedIn = good.directory;
  setup.bad.typedIn = bad.directory;
  const Case program = takeIn(stated.with(std::move(setup)), [=] { return capability; }, stop);
  if (!program.has(Lang::Cuda))
    throw Error("{} is not compiled as CUDA", unit.native());
  Case kernels = cudaUnitsOf(program).at(0);
  kernels.launch.emplace();
  return kernelCaseOf(program, kernels, stop);
}

Case withHeadersOfReference(const Case& kernel) {
  if (!kernel.has(Lang::Cuda))
    return kernel;
  Setup setup = *kernel.setup;
  for (const std::string& path :
       cxx::Clang::shared()->ask(cxx::Includes{cxx::unitOf(kernel.sources, 0, setup.base)})) {
    const std::string name = relativeTo(setup.base, path);
    if (isInside(normal(setup.directory / name)) && fs::exists(path) &&
        std::ranges::count(kernel.sources, name, &Source::path) == 0)
      setup.included.emplace(name, loadFile(path));
  }
  return kernel.with(std::move(setup));
}

}  // namespace gpu_reduce::capture
