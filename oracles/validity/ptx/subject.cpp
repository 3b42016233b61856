#include "oracles/validity/ptx/subject.h"

#include <fmt/ranges.h>

#include "languages/ptx/parser.h"
#include "support/error.h"

namespace gpu_reduce {

ptx::Execution Subject::run(const ptx::Options& options) const {
  return build ? build->run(launch, options) : ptx::interpret(*module, launch, options);
}

std::span<const cxx::Doubt> Subject::doubts() const {
  return build ? build->doubts() : std::span<const cxx::Doubt>();
}

Subject subjectOf(const Case& candidate, CheckedBuilder& builder, const std::stop_token& stop,
                  bool withSites) {
  const Source& source = candidate.sources[0];
  if (!source.is(Lang::Ptx)) {
    Subject subject{.launch = *candidate.launch, .fileName = source.path};
    try {
      subject.build = builder.build(candidate, withSites, stop);
    } catch (const Error& error) {
      subject.obstacle = error.what();
      return subject;
    }
    subject.module = {subject.build, &subject.build->module()};
    subject.launch = fitLaunch(candidate, *subject.module, source.path);
    return subject;
  }
  if (candidate.sources.size() > 1)
    throw Error("a PTX case has one source; merge {} into {}", candidate.sources[1].path,
                source.path);
  const auto module = std::make_shared<const ptx::Module>(ptx::parse(source.text, source.path));
  return {module, fitLaunch(candidate, *module, source.path), source.path};
}

}  // namespace gpu_reduce
