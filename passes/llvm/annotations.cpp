// Passes on what only annotates the code: metadata, attributes and flags.

#include <algorithm>

#include "passes/llvm/passes.h"
#include "passes/text/passes.h"

namespace gpu_reduce::ir {
namespace {

/// Words without which a module means the same or promises less. Not among them are those that
/// restrain a compiler: volatile, sideeffect, convergent, byval.
constexpr std::string_view kOptionalWords =
    " afn align alwaysinline arcp argmemonly captures cold comdat contract dead_on_return"
    " dead_on_unwind dereferenceable dereferenceable_or_null disjoint dso_local exact fast fastcc"
    " hidden immarg inaccessiblememonly inbounds initializes inlinehint local_unnamed_addr memory"
    " mustprogress ninf nnan nneg noalias nocallback nocapture nocreateundeforpoison nofpclass"
    " nofree noinline nonnull norecurse noreturn nosync noundef nounwind nsw nsz nusw nuw optnone"
    " range readnone readonly reassoc returned samesign speculatable tail unnamed_addr uwtable"
    " willreturn writable writeonly ";

bool isOptional(const Token& token) {
  return token.is(Token::Kind::Word) &&
         kOptionalWords.find(" " + std::string(token.text) + " ") != std::string_view::npos;
}

/// How many tokens the attribute at the start of `rest` has, with its argument; 0 if none is there.
size_t attributeLength(Tokens rest, bool inGroup) {
  const Token* next = rest.size() > 1 ? &rest[1] : nullptr;
  if (inGroup && rest[0].is(Token::Kind::String))
    return next && next->is("=") ? 3 : 1;
  if (!inGroup && rest[0].text.starts_with('#') && !rest[0].text.starts_with("#dbg"))
    return 1;
  if (rest[0].is(",") && next && (next->is("align") || next->is("comdat")))
    return 1 + attributeLength(rest.subspan(1), inGroup);
  if (!isOptional(rest[0]) || (next && next->is(":")))
    return 0;
  // After `inbounds` and other flags, a parenthesis holds the operands of a constant.
  const bool hasArgument = next && next->is("(") && next->text.data() == rest[0].text.end();
  return next && (hasArgument || rest[0].is("align")) ? 1 + next->extent : 1;
}

/// The `, !name !0` of instructions and variables, and the `!name !0` of functions.
std::vector<Tokens> attachmentsOf(const Module& module) {
  std::vector<Tokens> attachments;
  for (const Entity& entity : module.entities) {
    const Tokens tokens = entity.tokens;
    for (size_t i = 1; i + 1 < tokens.size() && !entity.name.starts_with('!'); ++i)
      if (tokens[i].text.starts_with('!') && tokens[i].is(Token::Kind::Global) &&
          tokens[i + 1].text.starts_with('!') && tokens[i + 1].is(Token::Kind::Global))
        attachments.push_back(tokens[i - 1].is(",") ? tokens.subspan(i - 1, 3)
                                                    : tokens.subspan(i, 2));
  }
  return attachments;
}

/// Removes the blank before the tokens rather than the one after, so that neighbours never overlap.
Patch removeTrailing(const Subject& subject, Tokens tokens) {
  const std::string_view before = (&tokens.front() - 1)->text;
  if (tokens.front().startsLine)
    return subject.replace(textOf(tokens), "");
  return subject.replace(through(before.substr(before.size()), textOf(tokens)), "");
}

/// The references in `!name = !{!0, !1}`.
std::vector<Tokens> membersOf(const Entity& named) {
  return named.tokens.size() > 3 && named.tokens[3].is("{") ? splitList(inside(named.tokens[3]))
                                                            : std::vector<Tokens>();
}

bool isNamedMetadata(const Entity& entity) {
  return entity.name.starts_with('!') &&
         entity.name.find_first_not_of("!0123456789") != std::string_view::npos;
}

}  // namespace

std::vector<Edit> removeDebugInfo(const Subject& subject) {
  Edit edit;
  for (const Function& function : subject.module.functions)
    for (const Instruction* instruction : function.instructions())
      if (instruction->isDebugInfo())
        edit.patches.push_back(subject.remove(instruction->text()));
  for (const Tokens attachment : attachmentsOf(subject.module))
    if (contains(attachment, "!dbg") || contains(attachment, "!llvm.loop"))
      edit.patches.push_back(removeTrailing(subject, attachment));
  for (const Entity& entity : subject.module.entities)
    if (entity.name == "!llvm.dbg.cu") {
      edit.patches.push_back(subject.remove(textOf(entity.tokens)));
      return {edit};
    }
  return {};
}

/// Marks the kernel with `ptx_kernel` in place of metadata that repeats its type.
std::vector<Edit> useKernelConvention(const Subject& subject) {
  const Function* kernel = subject.kernel;
  if (!kernel)
    return {};
  Edit edit;
  for (const Entity& entity : subject.module.entities)
    if (entity.name == "!nvvm.annotations")
      edit.patches.push_back(subject.remove(textOf(entity.tokens)));
  if (edit.patches.empty())
    return {};
  for (const Entity* annotation : subject.module.kernelAnnotations(*kernel))
    edit.patches.push_back(subject.remove(textOf(annotation->tokens)));
  const auto result = std::ranges::find(kernel->header, "void", &Token::text);
  if (result != kernel->header.end() && !contains(kernel->header, "ptx_kernel"))
    edit.patches.push_back(subject.replace(result->text, "ptx_kernel void"));
  return {edit};
}

/// Removes attachments, named metadata and the module's properties.
std::vector<Edit> removeMetadata(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Tokens attachment : attachmentsOf(subject.module))
    edits.push_back({{removeTrailing(subject, attachment)}});
  for (const Entity& entity : subject.module.entities) {
    // Without its triple, a module would be compiled for another machine.
    if (!isNamedMetadata(entity) && (!entity.name.empty() || contains(entity.tokens, "triple")))
      continue;
    edits.push_back({{subject.remove(textOf(entity.tokens))}});
    const std::vector<Tokens> members = membersOf(entity);
    for (size_t i = 0; i < members.size(); ++i)
      edits.push_back({{subject.removeItem(members, i)}});
  }
  return edits;
}

/// Removes attributes, flags, alignments and linkage.
std::vector<Edit> removeAttributes(const Subject& subject) {
  std::vector<Edit> uses, groups;
  for (const Entity& entity : subject.module.entities) {
    const bool isGroup = entity.name.starts_with('#');
    if (!isGroup && !entity.name.starts_with('@'))
      continue;
    for (size_t i = isGroup ? 2 : 1; i < entity.tokens.size();) {
      const Tokens rest = entity.tokens.subspan(i);
      const size_t length = std::min(attributeLength(rest, isGroup), rest.size());
      if (length > 0)
        (isGroup ? groups : uses).push_back({{removeTrailing(subject, rest.first(length))}});
      i += std::max<size_t>(length, 1);
    }
  }
  uses.insert(uses.end(), groups.begin(), groups.end());
  return uses;
}

std::vector<Edit> removeComments(const Subject& subject) {
  if (subject.module.lexed.comments.empty())
    return {};
  return text::removeComments(subject.current);
}

}  // namespace gpu_reduce::ir
