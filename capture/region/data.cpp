#include "capture/region/data.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <set>

#include "support/element.h"

namespace gpu_reduce::capture {
namespace {

using Category = Datum::Category;

class Decoder {
 public:
  Decoder(std::string_view bytes, Subscript subscript) : rest(bytes), subscript_(subscript) {}

  std::string_view rest;
  std::vector<Value> values;
  bool isCutShort = false;

  int64_t word() { return static_cast<int64_t>(toBits(take(sizeof(int64_t)))); }

  void read(const Datum& datum, const std::string& path) {
    if (word() == 0)
      return;
    Value value{&datum, path, std::vector<Bounds>(datum.rank), static_cast<size_t>(word())};
    for (const auto bound : {&Bounds::lower, &Bounds::upper})
      for (Bounds& bounds : value.bounds)
        bounds.*bound = word();
    if (datum.category != Category::Record)
      value.elements = take(value.count() * value.elementSize);
    values.push_back(value);
    for (uint64_t element = 0; element < value.count() && !datum.members.empty() && !isCutShort;
         ++element) {
      std::vector<int64_t> indices;
      for (uint64_t left = element; const Bounds bounds : value.bounds) {
        indices.push_back(bounds.lower + static_cast<int64_t>(left % bounds.extent()));
        left /= bounds.extent();
      }
      for (const Datum& member : datum.members)
        read(member, path + (indices.empty() ? "" : subscript_(indices)) + member.name);
    }
  }

 private:
  std::string_view take(uint64_t size) {
    isCutShort |= size > rest.size();
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return isCutShort ? "" : taken;
  }

  Subscript subscript_;
};

/// Nothing for a size that has none, such as that of a `long double`.
std::optional<Element> typeOfNumbers(const Value& value) {
  const Category category = value.datum->category;
  const bool isReal = category == Category::Real || category == Category::Complex;
  return elementNamed(fmt::format("{}{}",
                                  isReal                           ? 'f'
                                  : category == Category::Unsigned ? 'u'
                                                                   : 'i',
                                  value.elementSize * (category == Category::Complex ? 4 : 8)));
}

std::vector<uint64_t> bitsOf(const Value& value, Element type) {
  std::vector<uint64_t> all;
  for (size_t at = 0; at < value.elements.size(); at += bytesOf(type))
    all.push_back(toBits(std::string_view(value.elements).substr(at, bytesOf(type))));
  return all;
}

std::string literalOf(Element type, uint64_t bits) {
  if (!isFloat(type))
    return isSigned(type) ? formatElement(type, bits) : fmt::to_string(bits);
  const double number = std::isfinite(valueOf(type, bits)) ? valueOf(type, bits) : 0;
  const std::string text =
      type == Element::F64 ? fmt::to_string(number) : fmt::to_string(static_cast<float>(number));
  return text.find_first_of(".e") == std::string::npos ? text + "." : text;
}

}  // namespace

bool Datum::comesBack() const {
  return isOutput && (members.empty() || llvm::any_of(members, [](const Datum& member) {
                        return !member.isMapped && member.comesBack();
                      }));
}

uint64_t Value::count() const {
  uint64_t product = 1;
  for (const Bounds each : bounds)
    product *= each.extent();
  return product;
}

std::vector<double> Value::numbers() const {
  std::vector<double> all;
  if (const std::optional<Element> type = typeOfNumbers(*this))
    for (const uint64_t bits : bitsOf(*this, *type))
      all.push_back(valueOf(*type, bits));
  return all;
}

std::vector<std::string> Value::literals() const {
  std::vector<std::string> all;
  if (const std::optional<Element> type = typeOfNumbers(*this))
    for (const uint64_t bits : bitsOf(*this, *type))
      all.push_back(literalOf(*type, bits));
  return all;
}

std::optional<RecordedExecution> takeExecution(std::string_view& bytes,
                                               const std::vector<Datum>& data,
                                               Subscript subscript) {
  Decoder decoder(bytes, subscript);
  decoder.word();
  for (const Datum& datum : data)
    decoder.read(datum, datum.name);
  if (decoder.isCutShort)
    return std::nullopt;
  const std::string_view all = std::exchange(bytes, decoder.rest);
  return RecordedExecution{all.substr(0, all.size() - bytes.size()), std::move(decoder.values)};
}

std::vector<Datum> outputsAmong(std::vector<Datum> data) {
  std::erase_if(data, [](const Datum& datum) { return !datum.isOutput; });
  for (Datum& datum : data)
    datum.members = outputsAmong(std::move(datum.members));
  return data;
}

double distanceOf(const std::vector<Value>& expected, const std::vector<Value>& actual) {
  double distance = expected.size() == actual.size() ? 0 : 1;
  for (const auto& [right, wrong] : llvm::zip(expected, actual)) {
    if (right.elements == wrong.elements)
      continue;
    const std::vector<double> ours = right.numbers(), theirs = wrong.numbers();
    double largest = 0, furthest = 0;
    for (const auto& [a, b] : llvm::zip(ours, theirs)) {
      largest = std::fmax(largest, std::abs(a));
      furthest =
          std::isfinite(a) && !std::isfinite(b) ? INFINITY : std::fmax(furthest, std::abs(a - b));
    }
    const bool isExact =
        right.datum->category != Category::Real && right.datum->category != Category::Complex;
    distance = std::fmax(distance, isExact ? 1 : furthest / largest);
  }
  return distance;
}

std::vector<Value> sampled(std::vector<Value> values, size_t most) {
  for (Value& value : values) {
    const uint64_t count = value.count();
    const std::vector<double> numbers = value.numbers();
    if (count <= most || value.elements.empty())
      continue;
    std::set<size_t> positions;
    if (numbers.size() == count)
      positions = {static_cast<size_t>(llvm::min_element(numbers) - numbers.begin()),
                   static_cast<size_t>(llvm::max_element(numbers) - numbers.begin())};
    // The golden ratio keeps out of step with any pattern in the array.
    for (size_t step = 1; positions.size() < most; ++step)
      positions.insert(static_cast<size_t>(std::fmod(0.6180339887 * static_cast<double>(step), 1) *
                                           static_cast<double>(count)));
    std::string elements;
    for (const size_t position : positions)
      elements += value.elements.substr(position * value.elementSize, value.elementSize);
    value.elements = std::move(elements);
  }
  return values;
}

}  // namespace gpu_reduce::capture
