#include "support/output_folder.h"

#include <fcntl.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <sys/file.h>

#include "support/error.h"

namespace gpu_reduce {
namespace {

using Part = OutputFolder::Part;

/// Our own corner of the folder, and what is in it.
const fs::path kCorner = ".gpu-reduce", kManifest = kCorner / "files", kDraft = kCorner / "draft",
               kStandIn = kCorner / "next";
constexpr std::string_view kHeading = "# The files that gpu-reduce wrote here, and may replace.\n";
constexpr std::string_view kPartNames[] = {"result", "report", "other"};

std::string digestOf(const Blob& content) {
  return fmt::format("{:016x}{:016x}", content.hash().high, content.hash().low);
}

bool replaces(Part next, Part earlier) {
  return next == earlier || (next == Part::Result && earlier == Part::Report);
}

bool isThere(const fs::path& path) {
  std::error_code absent;
  return fs::exists(fs::symlink_status(path, absent));
}

[[noreturn]] void refuse(const fs::path& folder, std::string_view name, std::string_view why) {
  throw Error("{} already holds {}, {}; move that away, or choose another folder with -o",
              folder.native(), name, why);
}

[[noreturn]] void refuseBusy(const fs::path& folder) {
  throw Error("another gpu-reduce is writing to {}; wait for it, or choose another folder with -o",
              folder.native());
}

/// And the folders that it leaves empty.
void removeFile(const fs::path& folder, fs::path name) {
  for (std::error_code inUse; !name.empty() && !inUse; name = name.parent_path())
    fs::remove(folder / name, inUse);
}

}  // namespace

OutputFolder::OutputFolder(const fs::path& path) : path_(path), folder_(path) {
  if (isThere(path) && !fs::is_directory(path))
    throw Error("{} is not a folder; choose one with -o", path.native());
  if (isThere(path))
    open(path);
}

std::string OutputFolder::name() const {
  const std::string relative = fs::proximate(path_);
  return relative.size() <= path_.native().size() ? relative : path_.native();
}

/// The lock ends with its holder, however that ends. Some network file systems have no locks.
void OutputFolder::open(const fs::path& folder) {
  folder_ = folder;
  lock_ = Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    refuseBusy(path_);

  const bool hasManifest = isOne(folder);
  const std::string text = hasManifest ? readFile(folder / kManifest) : std::string(kHeading);
  const auto isDraft = [&](const fs::path& entry) { return entry == folder / kDraft; };
  if (isThere(folder / kCorner) &&
      (!fs::is_directory(fs::symlink_status(folder / kCorner)) || !text.starts_with(kHeading) ||
       (!hasManifest && !std::all_of(fs::directory_iterator(folder / kCorner), {}, isDraft))))
    refuse(folder, kCorner.native(), "which gpu-reduce did not write");
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    const auto [partName, rest] = line.split(' ');
    const auto [digest, name] = rest.split(' ');
    const auto* part = llvm::find(kPartNames, std::string_view(partName));
    if (part != std::end(kPartNames) && isInside(name.str()))
      manifest_.emplace(name, Entry{Part(part - kPartNames), digest.str()});
  }
}

bool OutputFolder::isOne(const fs::path& folder) { return isThere(folder / kManifest); }

fs::path OutputFolder::wholeIn(const fs::path& folder) {
  return isThere(folder / kStandIn) ? folder / kStandIn : folder;
}

/// Or absent.
void OutputFolder::requireOurs(const std::string& name, Part part) const {
  if (!isInside(name) || name.find('\n') != name.npos || *fs::path(name).begin() == kCorner)
    throw Error("cannot write a file called '{}' to {}; rename it", name, path_.native());
  for (fs::path above = fs::path(name).parent_path(); !above.empty(); above = above.parent_path())
    if (isThere(folder_ / above) && !fs::is_directory(fs::symlink_status(folder_ / above)))
      refuse(folder_, above.native(), "which is no plain folder");
  const fs::path path = folder_ / name;
  if (!isThere(path))
    return;
  const auto entries = llvm::make_second_range(llvm::make_range(manifest_.equal_range(name)));
  if (entries.empty() || !fs::is_regular_file(fs::symlink_status(path)))
    refuse(folder_, name, "which this gpu-reduce did not write");
  if (!llvm::all_of(entries, [&](const Entry& entry) { return replaces(part, entry.part); }))
    refuse(folder_, name, "which belongs to what another command wrote");
  const std::string digest = digestOf(Blob(readFile(path)));
  if (llvm::none_of(entries, [&](const Entry& entry) { return entry.digest == digest; }))
    refuse(folder_, name, "which has been changed since gpu-reduce wrote it");
}

void OutputFolder::requireRoom(Part part, const std::vector<std::string>& names) const {
  for (const std::string& name : names)
    requireOurs(name, part);
  for (const auto& [name, entry] : manifest_)
    if (replaces(part, entry.part))
      requireOurs(name, part);
  // A report without a manifest cannot be removed, and must not stay beside another result.
  if (part == Part::Result && isThere(folder_ / "run.sh"))
    requireOurs("report.md", part);
}

void OutputFolder::write(Part part, const Files& files) {
  if (lock_.get() < 0)
    create(part, files);
  else
    update(part, files);
}

void OutputFolder::create(Part part, const Files& files) {
  const fs::path target = (fs::weakly_canonical(path_) / "").parent_path();
  const fs::path draft =
      target.parent_path() / ("." + target.filename().native() + kCorner.native());
  std::error_code error;
  if (fs::create_directories(draft, error); error)
    throw Error("cannot make {}: {}; choose another folder with -o", path_.native(),
                error.message());
  open(draft);
  try {
    update(part, files);
    if (fs::rename(draft, target, error); error)
      refuseBusy(path_);
  } catch (...) {
    for (const std::string& name : written())
      removeFile(draft, name);
    fs::remove_all(draft / kCorner, error);
    fs::remove(draft, error);
    throw;
  }
  folder_ = path_;
}

void OutputFolder::update(Part part, const Files& files) {
  Manifest during = manifest_, after = manifest_;
  std::erase_if(after, [&](const auto& row) { return replaces(part, row.second.part); });
  std::set<std::string> changed;
  for (const auto& [name, entry] : manifest_)
    if (replaces(part, entry.part) && !files.contains(name))
      changed.insert(name);
  for (const auto& [name, file] : files) {
    const bool isNew = !known_.contains(name) || known_.at(name) != file;
    // A report may stand on files that are there anyway. A result will want to change its own.
    if (part == Part::Report && (after.contains(name) || !manifest_.contains(name)) &&
        fs::is_regular_file(folder_ / name) && readFile(folder_ / name) == file.content.view())
      continue;
    const auto& row = *after.emplace(name, Entry{part, digestOf(file.content)});
    if (isNew || !manifest_.contains(name)) {
      changed.insert(name);
      during.insert(row);
    }
  }
  for (const std::string& name : changed)
    requireOurs(name, part);

  save(std::move(during));
  if (part == Part::Result && changed.size() > 1 && folder_ == path_)
    stage(files, changed);
  for (const std::string& name : changed) {
    known_.erase(name);
    if (!files.contains(name))
      removeFile(folder_, name);
  }
  for (const auto& [name, file] : files)
    if (changed.contains(name))
      put(name, known_[name] = file);
  if (part == Part::Result && isThere(folder_ / kStandIn)) {
    fs::rename(folder_ / kStandIn, folder_ / kDraft);
    fs::remove_all(folder_ / kDraft);
  }
  save(std::move(after));
}

/// Only one name can be changed at a time. So a whole copy stands in while the files change, unless
/// a run that was killed has left one.
void OutputFolder::stage(const Files& files, const std::set<std::string>& changed) const {
  if (isThere(folder_ / kStandIn))
    return;
  for (const auto& [name, file] : files) {
    const fs::path copy = folder_ / kDraft / name;
    std::error_code cannotLink;
    fs::create_directories(copy.parent_path(), cannotLink);
    if (!changed.contains(name))
      fs::create_hard_link(folder_ / name, copy, cannotLink);
    if (changed.contains(name) || cannotLink)
      writeFile(copy, file.content.view(), file.executable);
  }
  fs::rename(folder_ / kDraft, folder_ / kStandIn);
}

void OutputFolder::put(const std::string& name, const File& file) const {
  fs::remove_all(folder_ / kDraft);
  writeFile(folder_ / kDraft, file.content.view(), file.executable);
  fs::create_directories((folder_ / name).parent_path());
  fs::rename(folder_ / kDraft, folder_ / name);
}

void OutputFolder::save(Manifest manifest) {
  std::string text(kHeading);
  for (const auto& [name, entry] : manifest)
    text +=
        fmt::format("{} {} {}\n", kPartNames[static_cast<size_t>(entry.part)], entry.digest, name);
  put(kManifest, {Blob(text)});
  manifest_ = std::move(manifest);
}

std::set<std::string> OutputFolder::written() const {
  const auto names = llvm::make_first_range(manifest_);
  return {names.begin(), names.end()};
}

std::vector<std::string> OutputFolder::strangers() const {
  constexpr size_t kMost = 8;
  std::vector<std::string> names;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(path_, unreadable), end;
       entry != end && names.size() < kMost; entry.increment(unreadable)) {
    const std::string name = entry->path().lexically_relative(path_);
    if (name == kCorner)
      entry.disable_recursion_pending();
    else if (!entry->is_directory() && !manifest_.contains(name))
      names.push_back(name);
  }
  return names;
}

}  // namespace gpu_reduce
