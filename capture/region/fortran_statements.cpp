#include "capture/region/fortran_statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

namespace gpu_reduce::capture {
namespace {

using Storage = Datum::Storage;

constexpr size_t kMostIndices = 24;

/// Visits the members of each element. `depth` indices are in use.
void forEachMember(const Datum& datum, const std::string& path, size_t depth, Words& out,
                   llvm::function_ref<void(const Datum&, const std::string&, size_t)> visit) {
  Words indices(datum.members.empty() ? 0 : datum.rank);
  for (size_t axis = indices.size(); axis-- > 0;) {
    indices[axis] = fmt::format("gr_{}", depth + axis);
    out.push_back(
        fmt::format("do {0} = lbound({1}, {2}), ubound({1}, {2})", indices[axis], path, axis + 1));
  }
  for (const Datum& member : datum.members)
    visit(
        member,
        path + (indices.empty() ? "" : fmt::format("({})", fmt::join(indices, ","))) + member.name,
        depth + indices.size());
  out.insert(out.end(), indices.size(), "end do");
}

std::string ifExists(const Datum& datum, const std::string& path) {
  return datum.storage == Storage::Fixed || datum.isAutomatic
             ? "if (.true.) then"
             : fmt::format("if ({}({})) then",
                           datum.storage == Storage::Pointer ? "associated" : "allocated", path);
}

void save(const Datum& datum, const std::string& path, size_t depth, Words& out) {
  out.push_back(ifExists(datum, path));
  out.push_back(fmt::format("write(gr_out) 1_8, int(storage_size({0}) / 8, 8)", path));
  if (datum.rank > 0)
    out.push_back(fmt::format("write(gr_out) int(lbound({0}), 8), int(ubound({0}), 8)", path));
  if (datum.category != Datum::Category::Record)
    out.push_back("write(gr_out) " + path);
  forEachMember(datum, path, depth, out, [&](const auto&... member) { save(member..., out); });
  llvm::append_values(out, "else", "write(gr_out) 0_8", "end if");
}

void load(const Datum& datum, const std::string& path, size_t depth, Words& out) {
  if (datum.storage != Storage::Fixed)
    out.push_back(fmt::format(
        fmt::runtime(datum.storage == Storage::Pointer ? "nullify({0})"
                                                       : "if (allocated({0})) deallocate({0})"),
        path));
  llvm::append_values(out, "read(gr_in) gr_head(0)", "if (gr_head(0) == 1) then",
                      fmt::format("read(gr_in) gr_head(0:{})", 2 * datum.rank));
  Words bounds;
  for (size_t axis = 1; axis <= datum.rank; ++axis)
    bounds.push_back(fmt::format("gr_head({}):gr_head({})", axis, datum.rank + axis));
  if (datum.storage != Storage::Fixed)
    out.push_back(bounds.empty() ? "allocate(" + path + ")"
                                 : fmt::format("allocate({}({}))", path, fmt::join(bounds, ", ")));
  if (datum.category != Datum::Category::Record)
    out.push_back("read(gr_in) " + path);
  forEachMember(datum, path, depth, out, [&](const auto&... member) { load(member..., out); });
  out.emplace_back("end if");
}

void actOnOne(Action action, offload::Model model, const Datum& datum, const std::string& path,
              Words& out) {
  const bool isOpenMp = model == offload::Model::OpenMp, enters = action == Action::ToDevice;
  if (action == Action::Print) {
    if (datum.isOutput && datum.category != Datum::Category::Record)
      out.push_back("print *, " + path);
    return;
  }
  const bool copies = enters || datum.comesBack();
  const std::string update =
      fmt::format("{}({})",
                  isOpenMp ? (enters ? "!$omp target update to" : "!$omp target update from")
                           : (enters ? "!$acc update device" : "!$acc update self"),
                  path);
  offload::Clause clause = offload::mapping(model, {enters, !enters && copies}, {{path}});
  if (!copies)
    (isOpenMp ? clause.modifier : clause.name) = "delete";
  if (datum.isMapped && (!datum.isResident || datum.storage != Storage::Fixed))
    out.push_back(fmt::format("{} {} data {}", isOpenMp ? "!$omp target" : "!$acc",
                              enters ? "enter" : "exit", spell(clause)));
  if (datum.isResident && copies)
    out.insert(out.end() - (!enters && datum.isMapped && datum.storage != Storage::Fixed), update);
}

/// A record is on the device for longer than its members.
void act(Action action, offload::Model model, const Datum& datum, const std::string& path,
         size_t depth, Words& out) {
  out.push_back(ifExists(datum, path));
  if (action != Action::FromDevice)
    actOnOne(action, model, datum, path, out);
  forEachMember(datum, path, depth, out,
                [&](const auto&... member) { act(action, model, member..., out); });
  if (action == Action::FromDevice)
    actOnOne(action, model, datum, path, out);
  out.emplace_back("end if");
}

Words constantsOf(const Value& value) {
  Words constants;
  const bool isComplex = value.datum->category == Datum::Category::Complex;
  for (std::string text : value.literals()) {
    if (value.datum->category == Datum::Category::Logical)
      text = text == "0" ? ".false." : ".true.";
    else if (value.elementSize != (isComplex ? 16 : 8))
      text += value.elementSize < 4 && value.datum->rank > 0 ? fmt::format("_{}", value.elementSize)
                                                             : "";
    else if (value.datum->category == Datum::Category::Integer)
      text += "_8";
    else
      text = text.find('e') == std::string::npos ? text + "d0" : substitute(text, "e", "d");
    if (isComplex && !constants.empty() && constants.back().ends_with(", "))
      constants.back() += text + ")";
    else
      constants.push_back(isComplex ? "(" + text + ", " : text);
  }
  return constants;
}

}  // namespace

Words fortranScratch() {
  Words indices;
  for (size_t index = 0; index < kMostIndices; ++index)
    indices.push_back(fmt::format("gr_{}", index));
  return {fmt::format("integer(4) :: gr_in, gr_out, gr_status, {}", fmt::join(indices, ", ")),
          "integer(8) :: gr_head(0:30)"};
}

Words savingInFortran(const std::vector<Datum>& data) {
  Words out{"write(gr_out) 1_8"};
  for (const Datum& datum : data)
    save(datum, datum.name, 0, out);
  return out;
}

Words loadingInFortran(const std::vector<Datum>& data) {
  Words out{"read(gr_in, iostat=gr_status) gr_head(0)", "if (gr_status /= 0) exit"};
  for (const Datum& datum : data)
    load(datum, datum.name, 0, out);
  return out;
}

Words actingInFortran(Action action, offload::Model model, const std::vector<Datum>& data) {
  Words out;
  for (const Datum& datum : data)
    act(action, model, datum, datum.name, 0, out);
  return out;
}

Words actingInFortran(Action action, offload::Model model, const std::vector<Value>& values) {
  Words out;
  for (size_t index = 0; index < values.size(); ++index) {
    const Value& value = values[action == Action::FromDevice ? values.size() - 1 - index : index];
    actOnOne(action, model, *value.datum, value.path, out);
  }
  return out;
}

Words settingInFortran(const std::vector<Value>& values) {
  Words out;
  for (const Value& value : values) {
    if (value.datum->storage != Storage::Fixed && !value.datum->isAutomatic)
      out.push_back(fmt::format("allocate({}{})", value.path, fortranBounds(value)));
    const Words constants = constantsOf(value);
    if (!constants.empty())
      out.push_back(value.path + " = " +
                    (llvm::all_equal(constants)
                         ? constants[0]
                         : fmt::format("reshape([{}], shape({}), [{}])", constants[0], value.path,
                                       fmt::join(llvm::drop_begin(constants), ", "))));
  }
  return out;
}

std::string fortranSubscript(const std::vector<int64_t>& indices) {
  return fmt::format("({})", fmt::join(indices, ","));
}

std::string fortranBounds(const Value& array) {
  Words bounds;
  for (const auto [lower, upper] : array.bounds)
    bounds.push_back(lower == 1 ? fmt::to_string(upper) : fmt::format("{}:{}", lower, upper));
  return bounds.empty() ? "" : fmt::format("({})", fmt::join(bounds, ","));
}

}  // namespace gpu_reduce::capture
