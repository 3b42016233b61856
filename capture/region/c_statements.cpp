#include "capture/region/c_statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

namespace gpu_reduce::capture {
namespace {

/// What follows a datum's path to make it a section or an element, and the loop over those.
struct Section {
  std::string lower, count, index;

  std::string loop() const {
    return fmt::format("for (long {0} = {1}; {0} < {2}{3}; ++{0})", index, lower,
                       lower == "0" ? "" : lower + " + ", count);
  }
};

/// Declares the head of a datum, as a recording has it, and opens a block if the datum exists.
std::string openDatum(const Datum& datum, const std::string& path, size_t depth) {
  const std::string head = fmt::format("gr_{}", depth);
  std::string text = fmt::format("{{ long {}[4] = {{1, sizeof({}{}), 0, 0}};\n", head, path,
                                 datum.rank > 0 ? "[0]" : "");
  if (datum.storage == Datum::Storage::Pointer)
    text += fmt::format("gr_bounds({}, {});\n", path, head);
  else if (datum.rank > 0)
    text += fmt::format("{0}[3] = sizeof({1}) / {0}[1] - 1;\n", head, path);
  return text;
}

Section sectionAt(size_t depth) {
  return {fmt::format("gr_{}[2]", depth), fmt::format("(gr_{0}[3] - gr_{0}[2] + 1)", depth),
          fmt::format("gr_i{}", depth)};
}

std::string forEachMemberInC(
    const Datum& datum, const std::string& path, size_t depth,
    llvm::function_ref<std::string(const Datum&, const std::string&, size_t)> visit) {
  std::string text;
  for (const Datum& member : datum.members)
    text += visit(member,
                  path + (datum.rank > 0 ? "[" + sectionAt(depth).index + "]" : "") + member.name,
                  depth + 1);
  return text.empty() || datum.rank == 0 ? text : sectionAt(depth).loop() + " {\n" + text + "}\n";
}

std::string transfer(bool saves, const Datum& datum, const std::string& path, size_t depth) {
  const auto move = [&](const std::string& address, const std::string& size) {
    return fmt::format("gr_status = {}((void*)({}), 1, {}, {});\n", saves ? "fwrite" : "fread",
                       address, size, saves ? "gr_out" : "gr_in");
  };
  const std::string head = fmt::format("gr_{}", depth);
  const Section range = sectionAt(depth);
  std::string text =
      saves ? openDatum(datum, path, depth) : fmt::format("{{ long {}[4] = {{0}};\n", head);
  text += move(head, "8") + fmt::format("if ({}[0]) {{\n", head) +
          move(head + " + 1", datum.rank > 0 ? "24" : "8");
  if (!saves && datum.storage == Datum::Storage::Pointer)
    text += fmt::format("{0} = (__typeof__({0}))gr_allocate({1});\n", path, head);
  if (datum.category != Datum::Category::Record)
    text += datum.rank > 0 ? move(path + " + " + range.lower, range.count + " * " + head + "[1]")
                           : move("&" + path, head + "[1]");
  return text +
         forEachMemberInC(datum, path, depth,
                          [&](const auto&... member) { return transfer(saves, member...); }) +
         "} }\n";
}

std::string actOnOneInC(Action action, offload::Model model, const Datum& datum,
                        const std::string& path, const Section& range) {
  if (action == Action::Print) {
    const std::string element = datum.rank > 0 ? path + "[" + range.index + "]" : path;
    if (!datum.isOutput || datum.category == Datum::Category::Record)
      return "";
    return (datum.rank > 0 ? range.loop() + " " : "") +
           (datum.category == Datum::Category::Real ? R"(printf("%.17g\n", )"
                                                    : R"(printf("%ld\n", (long))") +
           element + ");\n";
  }
  const bool isOpenMp = model == offload::Model::OpenMp, enters = action == Action::ToDevice;
  offload::Clause clause = offload::mapping(
      model, {enters, !enters && datum.comesBack()},
      {{datum.rank > 0 ? fmt::format("{}[{}:{}]", path, range.lower, range.count) : path}});
  if (!enters && !datum.comesBack())
    (isOpenMp ? clause.modifier : clause.name) = "delete";
  if (datum.isResident)
    return enters || datum.comesBack()
               ? fmt::format("#pragma {}({})\n",
                             isOpenMp ? (enters ? "omp target update to" : "omp target update from")
                                      : (enters ? "acc update device" : "acc update self"),
                             path)
               : "";
  return datum.isMapped ? fmt::format("#pragma {} {} data {}\n", isOpenMp ? "omp target" : "acc",
                                      enters ? "enter" : "exit", spell(clause))
                        : "";
}

std::string actInC(Action action, offload::Model model, const Datum& datum, const std::string& path,
                   size_t depth) {
  const std::string own = actOnOneInC(action, model, datum, path, sectionAt(depth));
  const std::string members = forEachMemberInC(
      datum, path, depth, [&](const auto&... member) { return actInC(action, model, member...); });
  return own.empty() && members.empty()
             ? ""
             : fmt::format("{}if (gr_{}[0]) {{\n{}}} }}\n", openDatum(datum, path, depth), depth,
                           action == Action::FromDevice ? members + own : own + members);
}

Section sectionOfValue(const Value& value) {
  return {fmt::to_string(value.bounds.empty() ? 0 : value.bounds[0].lower),
          fmt::to_string(value.count()), "at"};
}

}  // namespace

std::string preludeOfRecording() {
  return R"(#include <sanitizer/asan_interface.h>
#include <stdio.h>
void gr_record(const int*, const int*, char*, int*) __asm__("gpu_reduce_record_");
static FILE* gr_open(int site, int part) {
  char path[4096];
  int length = 0;
  gr_record(&site, &part, path, &length);
  return length > 0 ? fopen(path, "ab") : 0;
}
static void gr_bounds(const volatile void* pointer, long* head) {
  void* begin = 0;
  size_t size = 0;
  if (pointer)
    __asan_locate_address((void*)pointer, 0, 0, &begin, &size);
  head[0] = size > 0;
  head[2] = ((char*)begin - (char*)pointer) / head[1];
  head[3] = ((char*)begin + size - (char*)pointer) / head[1] - 1;
}
)";
}

std::string preludeOfReplay() {
  return R"(static long* gr_blocks;
static void* gr_allocate(const long* head) {
  const long before = head[2] < 0 ? -head[2] * head[1] : 0, after = (head[3] + 1) * head[1];
  long* block = (long*)calloc(1, 32 + before + after);
  char* pointer = (char*)(block + 4) + before;
  block[0] = (long)gr_blocks, block[1] = (long)pointer, block[2] = head[2], block[3] = head[3];
  gr_blocks = block;
  return pointer;
}
static void gr_bounds(const volatile void* pointer, long* head) {
  const long* block = gr_blocks;
  while (block && block[1] != (long)pointer)
    block = (const long*)block[0];
  if ((head[0] = block != 0))
    head[2] = block[2], head[3] = block[3];
}
)";
}

std::string savingInC(const std::vector<Datum>& data) {
  std::string text = "long gr_status = 1;\ngr_status = fwrite(&gr_status, 8, 1, gr_out);\n";
  for (const Datum& datum : data)
    text += transfer(/*saves=*/true, datum, datum.name, 0);
  return "{ " + text + "}\n";
}

std::string loadingInC(const std::vector<Datum>& data) {
  std::string text = "long gr_status = 0;\nif (fread(&gr_status, 8, 1, gr_in) != 1) break;\n";
  for (const Datum& datum : data)
    text += transfer(/*saves=*/false, datum, datum.name, 0);
  return "{ " + text + "}\n";
}

std::string actingInC(Action action, offload::Model model, const std::vector<Datum>& data) {
  std::string text;
  for (const Datum& datum : data)
    text += actInC(action, model, datum, datum.name, 0);
  return text;
}

std::string actingInC(Action action, offload::Model model, const std::vector<Value>& values) {
  std::string text;
  for (const Value& value : values)
    text.insert(action == Action::FromDevice ? 0 : text.size(),
                actOnOneInC(action, model, *value.datum, value.path, sectionOfValue(value)));
  return text;
}

std::string settingInC(const std::vector<Value>& values, bool isCxx) {
  std::string text;
  for (const Value& value : values) {
    const Section range = sectionOfValue(value);
    const std::string& path = value.path;
    const std::string shift =
        range.lower == "0" ? "" : fmt::format(" + {}", -value.bounds[0].lower);
    if (value.datum->storage == Datum::Storage::Pointer)
      text += fmt::format("{0} = {1}calloc({2}, sizeof *{0}){3};\n", path,
                          isCxx || !shift.empty() ? "(__typeof__(" + path + "))" : "", range.count,
                          shift);
    const std::vector<std::string> literals = value.literals();
    if (literals.empty())
      continue;
    if (value.bounds.empty())
      text += fmt::format("{} = {};\n", path, literals[0]);
    else if (llvm::all_equal(literals))
      text += fmt::format("{} {}[at] = {};\n", range.loop(), path, literals[0]);
    else
      text += fmt::format(
          "{{ {} values[] = {{{}}};\n{} {}[at] = values[(at{}) % (sizeof values / 8)]; }}\n",
          value.datum->category == Datum::Category::Real       ? "double"
          : value.datum->category == Datum::Category::Unsigned ? "unsigned long"
                                                               : "long",
          fmt::join(literals, ", "), range.loop(), path, shift);
  }
  return text;
}

std::string cSubscript(const std::vector<int64_t>& indices) {
  return fmt::format("[{}]", indices[0]);
}

}  // namespace gpu_reduce::capture
