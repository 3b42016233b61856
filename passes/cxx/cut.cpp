// Passes that replace what the kernel computes with what the reference run had.

#include <fmt/core.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "passes/cxx/passes.h"
#include "passes/cxx/recorded.h"

namespace gpu_reduce::cxx {
namespace {

/// An operand with fewer tokens costs less than a parameter.
constexpr Index kSmallestOperand = 4;

/// Brings values in so that the compiler cannot know them.
class Inputs {
 public:
  enum class Way : uint8_t { Passed, Loaded };

  Inputs(const Subject& subject, Way way)
      : subject_(subject),
        way_(way),
        kernel_(subject.kernel),
        names_(subject.tree, subject.tree.nodes.front().span) {}

  /// Replaces the span, which is part of the statement, with `before` and a new input. Without a
  /// recorded value it makes one up, which is enough for most bugs.
  std::optional<Edit> replace(const Node& statement, Span span, const std::string& before,
                              const Type& type, std::optional<uint64_t> value);

  /// Turns a variable that only the kernel uses into a parameter.
  std::optional<Edit> promote(const Node& variable, std::optional<uint64_t> value) const;

 private:
  uint64_t madeUp(Span span, const Type& type) const;

  const Subject& subject_;
  Way way_;
  const Node* kernel_;
  Names names_;
};

uint64_t Inputs::madeUp(Span span, const Type& type) const {
  const uint64_t bits = hashOf(subject_.tree.text(span)).low;
  if (type.kind != Type::Kind::Float)
    return convert(bits, type);
  return *parseElement(*elementOf(type), fmt::format("{}.25", bits % 8));
}

std::optional<Edit> Inputs::replace(const Node& statement, Span span, const std::string& before,
                                    const Type& type, std::optional<uint64_t> value) {
  const Node* function = statement.enclosing(Kind::Function);
  const std::optional<Element> element = elementOf(type);
  if (!function || !element || (way_ == Way::Loaded && function != kernel_))
    return std::nullopt;
  const uint64_t bits = value.value_or(madeUp(span, type));
  const std::string name = names_.fresh("v");
  const Argument scalar = Argument::scalar(bits, *element);
  if (way_ == Way::Loaded)
    return Edit{{subject_.replace(span, before + '*' + name),
                 subject_.addParameter(fmt::format("{}* {}", type.spelling, name),
                                       Argument::buffer(scalar.bytes, *element))}};
  if (function == kernel_)
    return Edit{{subject_.replace(span, before + name),
                 subject_.addParameter(fmt::format("{} {}", type.spelling, name), scalar)}};

  // Elsewhere on the device, a variable that the host might have changed does as well.
  const std::optional<std::string> text = literal(type, bits);
  const std::string_view head = subject_.tree.text({function->span.first, function->token});
  if (!text || !(function->isKernel || head.find("__device__") != std::string_view::npos))
    return std::nullopt;
  while (!function->parent->is(Kind::File, Kind::Namespace))
    function = function->parent;
  const std::string global = fmt::format("__device__ {} {} = {};\n", type.spelling, name, *text);
  return Edit{{subject_.replace(span, before + name),
               subject_.insertBefore(subject_.tree.withPragmas(*function).first, global)}};
}

std::optional<Edit> Inputs::promote(const Node& variable, std::optional<uint64_t> value) const {
  const auto isNamesake = [&](const Node& other) {
    return other.isDeclaration() && other.word == variable.word && &other != &variable;
  };
  const auto isInKernel = [&](const Node* node) { return kernel_->contains(*node); };
  const std::optional<Element> element = elementOf(*variable.type);
  if (way_ != Way::Passed || !variable.is(Kind::Variable) || !element || !kernel_ ||
      variable.type->isReference || (!variable.isAutomatic && !isOnlyRead(variable)) ||
      !std::ranges::all_of(variable.uses, isInKernel) ||
      std::ranges::any_of(kernel_->subtree(), isNamesake))
    return std::nullopt;
  const uint64_t bits = value.value_or(madeUp(variable.span, *variable.type));
  return Edit{{subject_.removeStatement(*variable.parent),
               subject_.addParameter(fmt::format("{} {}", variable.type->spelling, variable.word),
                                     Argument::scalar(bits, *element))}};
}

std::vector<Edit> replaceDefinitions(const Subject& subject, Inputs::Way way) {
  const Recorded recorded(subject);
  Inputs inputs(subject, way);
  std::vector<Edit> edits;
  for (const Definition& definition : definitionsBelow(subject.tree.nodes.front())) {
    const Node &statement = *definition.statement, &target = *definition.target;
    const Node* value = definition.value;
    const Node* root = target.is(Kind::Variable) ? &target : rootOf(target);
    // A constant has nothing before it, and an output has nothing after it.
    const bool isConstant = value && value->constant;
    if ((isConstant && statement.enclosing(Kind::Function)) || statement.role == Role::Start ||
        (subject.argumentFor(root) && !placeOf(target)))
      continue;
    const std::optional<uint64_t> bits = isConstant ? value->constant : recorded.of(definition);
    std::optional<Edit> edit = inputs.promote(target, bits);
    if (!edit && value)
      edit = inputs.replace(statement, value->span, "", *target.type, bits);
    else if (!edit && target.parent->is(Kind::Assignment))
      edit = inputs.replace(statement, {target.span.end, target.parent->span.end}, "= ",
                            *target.type, bits);
    if (edit)
      edits.push_back(std::move(*edit));
  }
  return edits;
}

bool varies(const Node& node) {
  return isValue(node) && !node.constant && !node.is(Kind::Parentheses) && statementOf(node);
}

/// Makes the coordinates of one thread, or only those of its block, constants.
Edit focusOn(const Subject& subject, uint64_t block, std::optional<uint32_t> thread) {
  Edit edit{.grid = Dim3()};
  if (thread)
    edit.block = Dim3();
  for (const Node* node : subject.tree.all(Kind::Coordinate)) {
    const std::string_view name = subject.tree.text(node->span.first);
    const std::optional<uint64_t> value =
        coordinate(subject.tree, *node, *subject.current.launch, block, thread.value_or(0));
    if (value && (thread || name == "blockIdx" || name == "gridDim"))
      edit.patches.push_back(subject.replace(node->span, std::to_string(*value)));
  }
  return edit;
}

/// For `p[3]` and `p += 3`.
const Node* constantOffset(const Node& pointer) {
  const Node& parent = *pointer.parent;
  const bool offsets =
      parent.is(Kind::Subscript) || (parent.word == "+=" && parent.parent->is(Kind::Simple));
  return offsets && parent.children.back()->constant ? parent.children.back() : nullptr;
}

std::optional<Edit> rebase(const Subject& subject, const Node& parameter, size_t position) {
  if (parameter.uses.empty() || !constantOffset(*parameter.uses.front()))
    return std::nullopt;
  const Node& first = *parameter.uses.front();
  uint64_t skipped = *constantOffset(first)->constant;
  Edit edit;
  if (writerOf(first)) {
    edit.patches.push_back(subject.removeStatement(*statementOf(first)));
  } else {
    for (const Node* use : parameter.uses)
      skipped = constantOffset(*use) && !writerOf(*use)
                    ? std::min(skipped, *constantOffset(*use)->constant)
                    : 0;
    for (const Node* use : parameter.uses)
      if (const Node* index = constantOffset(*use))
        edit.patches.push_back(
            *index->constant == skipped
                ? subject.replaceExpression(*use->parent, fmt::format("*{}", use->word),
                                            Precedence::Prefix)
                : subject.replace(index->span, std::to_string(*index->constant - skipped)));
  }

  Argument buffer = subject.current.launch->arguments[position];
  const uint64_t size = subject.tree.types[parameter.type->element].bytes;
  if (size == 0 || skipped >= buffer.bytes.size() / size)
    return std::nullopt;
  edit.arguments[position] = buffer.part(skipped * size, buffer.bytes.size() - skipped * size);
  return edit;
}

}  // namespace

/// Gives a variable, from outside the kernel, the value that it had in the reference run, so that
/// all before it dies.
std::vector<Edit> cutDefinitions(const Subject& subject) {
  return replaceDefinitions(subject, Inputs::Way::Passed);
}

/// The same through a buffer, since compilers treat a loaded value unlike a parameter.
std::vector<Edit> loadDefinitions(const Subject& subject) {
  return replaceDefinitions(subject, Inputs::Way::Loaded);
}

/// The same for a part of an expression. One that a function repeats also gets one input for all
/// its places, since an idiom such as a rotation needs them to be equal.
std::vector<Edit> cutOperands(const Subject& subject) {
  const Recorded recorded(subject);
  Inputs inputs(subject, Inputs::Way::Passed);
  const auto cut = [&](const Node& node) {
    return inputs.replace(node, node.span, "", *node.type, recorded.of(node));
  };
  std::vector<Edit> edits;
  llvm::MapVector<std::pair<const Node*, llvm::StringRef>, std::vector<const Node*>> places;
  for (const Node& node : subject.tree.nodes) {
    if (!varies(node) || node.span.size() < 2 || node.role == Role::Value)
      continue;
    places[{node.enclosing(Kind::Function), subject.tree.text(node.span)}].push_back(&node);
    if (auto edit = node.span.size() >= kSmallestOperand ? cut(node) : std::nullopt)
      edits.push_back(std::move(*edit));
  }
  for (const auto& [operand, nodes] : places)
    if (auto edit = nodes.size() > 1 ? cut(*nodes[0]) : std::nullopt) {
      const std::string name = edit->patches[0].text;
      for (const Node* node : llvm::drop_begin(nodes))
        edit->patches.push_back(subject.replace(node->span, name));
      edits.push_back(std::move(*edit));
    }
  return edits;
}

/// Replaces an expression with the value that it had, as a constant. Where that is not known, 1
/// serves as a divisor, a bound or a condition.
std::vector<Edit> useRecordedValues(const Subject& subject) {
  const Recorded recorded(subject);
  std::vector<Edit> edits;
  for (const Node& node : subject.tree.nodes) {
    if (!varies(node) || !node.type->isNumber())
      continue;
    const std::optional<uint64_t> value = recorded.of(node);
    const std::optional<std::string> text = value ? literal(*node.type, *value) : std::nullopt;
    edits.push_back({{subject.replaceExpression(node, text.value_or("1"))}});
  }
  return edits;
}

/// Launches only the thread, or the block, that showed the symptom.
std::vector<Edit> focusLaunch(const Subject& subject) {
  if (!subject.kernel)
    return {};
  const Trace& trace = subject.trace;
  return {focusOn(subject, trace.block, trace.thread), focusOn(subject, trace.block, std::nullopt)};
}

/// Drops the start of a buffer that the kernel skips.
std::vector<Edit> rebaseBuffers(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Node* parameter : subject.tree.all(Kind::Parameter))
    if (const std::optional<size_t> position = subject.argumentFor(parameter);
        position && parameter->type->kind == Type::Kind::Pointer)
      if (std::optional<Edit> edit = rebase(subject, *parameter, *position))
        edits.push_back(std::move(*edit));
  return edits;
}

}  // namespace gpu_reduce::cxx
