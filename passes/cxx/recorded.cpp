#include "passes/cxx/recorded.h"

namespace gpu_reduce::cxx {
namespace {

std::optional<uint64_t> storedBy(const Trace::Visit& visit) {
  const auto value = visit.values.find("");
  return value == visit.values.end() ? std::nullopt : std::optional(value->second);
}

}  // namespace

Recorded::Recorded(const Subject& subject) : subject_(subject) {
  for (const Definition& definition : definitionsBelow(subject.tree.nodes.front())) {
    const std::optional<Place> place = placeOf(*definition.target);
    const Trace::Site* site = subject.siteOf(*definition.statement);
    if (!site || !place || !place->isExact)
      continue;
    for (const Trace::Visit& visit : site->visits)
      if (const std::optional<uint64_t> value = storedBy(visit))
        history_[*place][visit.time] = *value;
  }
}

std::optional<uint64_t> Recorded::of(const Definition& definition) const {
  const Trace::Site* site = subject_.siteOf(*definition.statement);
  return site && !site->visits.empty() ? storedBy(site->visits.back()) : std::nullopt;
}

std::optional<uint64_t> Recorded::of(const Node& expression) const {
  const Node* statement = statementOf(expression);
  if (!statement)
    return std::nullopt;
  const std::optional<Definition> definition = definitionIn(*statement);
  if (definition && definition->value == &expression && of(*definition) &&
      definition->target->type->identity == expression.type->identity)
    return of(*definition);
  const Trace::Site* site = subject_.siteOf(*statement);
  const uint64_t time = site && !site->visits.empty() ? site->visits.back().time : UINT64_MAX;
  return evaluate(expression, [&](const Node& node) { return lookUp(node, time); });
}

std::optional<uint64_t> Recorded::lookUp(const Node& expression, uint64_t time) const {
  const std::optional<Launch>& launch = subject_.current.launch;
  if (!launch || !expression.type->isNumber())
    return std::nullopt;
  if (expression.is(Kind::Coordinate))
    return coordinate(subject_.tree, expression, *launch, subject_.trace.block,
                      subject_.trace.thread);
  const std::optional<Place> place = placeOf(expression);
  if (!place)
    return load(expression, time);
  if (const auto values = history_.find(*place); values != history_.end())
    if (const auto next = values->second.lower_bound(time); next != values->second.begin())
      return std::prev(next)->second;
  const std::optional<size_t> position = subject_.argumentFor(place->variable);
  if (position && place->variable->type->isNumber())
    return toBits(launch->arguments[*position].bytes.view());
  return load(expression, time);
}

/// Of `buffer[index].member` and the like, or of what `buffer` points to.
std::optional<Recorded::Address> Recorded::addressOf(const Node& object, uint64_t time) const {
  if (object.is(Kind::Name)) {
    const std::optional<size_t> position = subject_.argumentFor(object.target);
    return position && isOnlyRead(*object.target) ? std::optional(Address{*position})
                                                  : std::nullopt;
  }
  const bool selects = object.is(Kind::Subscript, Kind::Member, Kind::Parentheses) ||
                       (object.is(Kind::Unary) && object.word == "*");
  if (!selects || object.children.empty())
    return std::nullopt;
  const Node& whole = *object.children[0];
  // A pointer that is itself in a buffer leads somewhere else.
  if (whole.type->kind == Type::Kind::Pointer && !whole.is(Kind::Name))
    return std::nullopt;
  const std::optional<Address> start = addressOf(whole, time);
  const std::optional<uint64_t> index =
      object.is(Kind::Subscript)
          ? evaluate(*object.children[1], [&](const Node& node) { return lookUp(node, time); })
          : 0;
  if (!start || !index)
    return std::nullopt;
  return Address{start->position, start->offset + *index * object.type->bytes + object.offset};
}

/// What a part of an argument held at the launch.
std::optional<uint64_t> Recorded::load(const Node& element, uint64_t time) const {
  const std::optional<Address> address = addressOf(element, time);
  if (!address || element.type->bytes > 8)
    return std::nullopt;
  const Argument& argument = subject_.current.launch->arguments[address->position];
  const std::string_view bytes = argument.bytes.view();
  if (address->offset >= bytes.size() || argument.isPointer())
    return std::nullopt;
  return toBits(bytes.substr(address->offset, element.type->bytes));
}

std::optional<uint64_t> coordinate(const Tree& tree, const Node& node, const Launch& launch,
                                   uint64_t block, uint32_t thread) {
  const std::pair<std::string_view, Dim3> variables[] = {{"threadIdx", launch.block.point(thread)},
                                                         {"blockIdx", launch.grid.point(block)},
                                                         {"blockDim", launch.block},
                                                         {"gridDim", launch.grid}};
  for (const auto& [name, value] : variables)
    if (name == tree.text(node.span.first))
      return node.word == "x" ? value.x : node.word == "y" ? value.y : value.z;
  return std::nullopt;
}

}  // namespace gpu_reduce::cxx
