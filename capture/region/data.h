// The variables of a region, and their values as a recording holds them.
//
// An execution starts with a word, of 8 bytes like all that follow. For each datum comes a word
// that says whether it exists. If so, there follow the size of an element, the lower bounds, the
// upper bounds, and then the elements or, for each of them, the members.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace gpu_reduce::capture {

struct Datum {
  enum class Category : uint8_t { Integer, Unsigned, Real, Complex, Logical, Record };
  enum class Storage : uint8_t { Fixed, Allocatable, Pointer };

  std::string name;  ///< That of a member starts with what joins it to its record.
  Category category = Category::Integer;
  Storage storage = Storage::Fixed;
  size_t rank = 0;
  std::vector<Datum> members;  ///< Only those that the region uses.
  bool isOutput = false;       ///< Or has one among its members.
  /// Whether it is put on the device beforehand, or else is there all along and is updated.
  bool isMapped = false, isResident = false;
  /// Whether it is allocatable only since its bounds change from one execution to the next.
  bool isAutomatic = false;

  /// Whether it must be copied back. A record need not, if only what it points to changes.
  bool comesBack() const;
};

/// What a program that runs a region alone does with its data.
enum class Action : uint8_t { ToDevice, FromDevice, Print };

struct Bounds {
  int64_t lower = 0, upper = 0;

  uint64_t extent() const { return upper < lower ? 0 : upper - lower + 1; }
};

/// One datum of one execution.
struct Value {
  const Datum* datum = nullptr;
  std::string path;  ///< `grid%tiles(2)%u`
  std::vector<Bounds> bounds;
  size_t elementSize = 0;
  std::string elements;  ///< None for a record.

  uint64_t count() const;
  /// Those of `elements`. A complex number is two.
  std::vector<double> numbers() const;
  /// As in C, but a real has a point or an exponent, and is never infinite or NaN.
  std::vector<std::string> literals() const;
};

/// Spells the subscripts of an element.
using Subscript = std::string (*)(const std::vector<int64_t>&);

struct RecordedExecution {
  std::string_view bytes;
  std::vector<Value> values;  ///< Of those that exist. A record comes before its members.
};

/// Takes the first execution off the bytes. Nothing if they do not hold a whole one.
std::optional<RecordedExecution> takeExecution(std::string_view& bytes,
                                               const std::vector<Datum>& data, Subscript subscript);

std::vector<Datum> outputsAmong(std::vector<Datum> data);

/// The largest difference between two sets of outputs, as a share of the largest number in its
/// array.
double distanceOf(const std::vector<Value>& expected, const std::vector<Value>& actual);

/// With at most so many elements in each array: its extremes, and others from all over it.
std::vector<Value> sampled(std::vector<Value> values, size_t most);

}  // namespace gpu_reduce::capture
