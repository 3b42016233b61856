#include "oracles/trim/slice.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <re2/re2.h>

#include "languages/cxx/clang.h"
#include "languages/cxx/requests.h"
#include "languages/cxx/slice.h"
#include "oracles/validity/ptx/subject.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using Parameter = cxx::Sliced::Parameter;

Argument argumentFor(const Parameter& parameter, const Launch& launch) {
  Argument argument = launch.arguments[parameter.argument];
  if (argument.isBuffer)
    return Argument::pointer(parameter.argument, 0);
  if (parameter.kind == Parameter::Kind::Member)
    argument = argument.part(parameter.offset, bytesOf(parameter.type));
  argument.isBuffer = parameter.kind == Parameter::Kind::Buffer;
  argument.type = argument.isBuffer ? Element::U8 : parameter.type;
  return argument;
}

/// Drops the memory that no pointer leads to any more.
void removeUnreached(Launch& launch) {
  for (size_t count = 0;
       std::exchange(count, launch.arguments.size()) != launch.arguments.size();) {
    std::set<size_t> unreached;
    for (const auto& [position, argument] : llvm::enumerate(launch.arguments))
      if (argument.role == Argument::Role::Memory && argument.address == 0)
        unreached.insert(position);
    for (const Argument& argument : launch.arguments)
      for (const Relocation& pointer : argument.pointers)
        unreached.erase(pointer.target);
    launch.remove(unreached);
  }
}

Launch launchOf(const cxx::Sliced& sliced, const Launch& given) {
  Launch launch = given;
  launch.kernel.clear();
  std::set<size_t> scalars;
  for (auto [position, argument] : llvm::enumerate(launch.arguments)) {
    const auto renamed = sliced.variables.find(argument.variable);
    if (!argument.isBuffer)
      scalars.insert(position);
    argument.role =
        renamed == sliced.variables.end() ? Argument::Role::Memory : Argument::Role::Variable;
    argument.variable = renamed == sliced.variables.end() ? "" : renamed->second;
  }
  for (const Parameter& parameter : sliced.parameters)
    launch.arguments.push_back(argumentFor(parameter, given));
  launch.remove(scalars);
  launch.normalise();
  removeUnreached(launch);
  return launch;
}

std::vector<Source>::const_iterator cudaUnitOf(const Case& subject) {
  return llvm::find_if(subject.sources,
                       [](const Source& any) { return any.is(Lang::Cuda) && any.isUnit(); });
}

}  // namespace

bool maySlice(const Case& subject) { return cudaUnitOf(subject) != subject.sources.end(); }

KernelSlice sliceOf(const Case& whole, bool unrolls, const std::stop_token& stop) {
  std::optional<Launch> launch;
  if (whole.launch) {
    CheckedBuilder builder;
    const Subject subject = subjectOf(whole, builder, stop);
    if (!subject.module)
      throw Error("{}", subject.obstacle);
    launch = subject.launch;
  }
  const std::shared_ptr<cxx::Clang> clang = cxx::Clang::shared();
  const auto place = cudaUnitOf(whole);
  const cxx::Unit unit =
      cxx::unitOf(whole.sources, place - whole.sources.begin(), whole.setup->base);
  const cxx::Sliced sliced = clang->ask(
      cxx::Slice{clang->withPreamble(unit), launch ? launch->kernel : "", unrolls}, stop);

  Source source = *place;
  source.text = Blob(clang->ask(cxx::Format{{source.path, sliced.text}}, stop));
  if (launch)
    launch = launchOf(sliced, *launch);
  return {{{source}, launch, whole.setup}, sliced.hasLibraryCode};
}

bool mayHaveLibrary(const Case& kernel) {
  const Source& source = kernel.sources[0];
  return llvm::StringRef(source.text.view()).contains("include") ||
         !source.flags.valueOf("--include=").empty();
}

bool hasStructure(const Case& kernel) {
  static const RE2 structure(
      R"(\b(struct|class|union|template|auto|constexpr|for|while|__device__|include)\b|\w \w+\[)",
      RE2::Latin1);
  return llvm::any_of(kernel.sources, [](const Source& source) {
    return RE2::PartialMatch({source.text.data(), source.text.size()}, structure);
  });
}

}  // namespace gpu_reduce
