// Keeps the user's home folder, name and host out of what is sent to strangers.
#pragma once

#include <string>
#include <string_view>

#include "reducer/case.h"

namespace gpu_reduce {

struct Identity {
  std::string home, user, host;

  static Identity ours();

  /// Home folders become ~, or $HOME in a shell script. The names go from paths, addresses and
  /// comments, but not from code, where they may be anything.
  std::string hide(std::string_view text) const;
  bool isIn(std::string_view text) const { return hide(text) != text; }
  /// With relative paths in place of those into the case's tree.
  static std::string withoutFolder(std::string_view text, const Setup& setup);
  /// Both, in every text of a case. That may break it.
  Case hide(Case subject) const;

  /// A word of a case file, with {home} and {user} in place of their values, and the way back.
  std::string withPlaceholders(const std::string& word) const;
  std::string expand(const std::string& word) const;
  /// A word for a shell script, quoted, with $HOME and $USER in place of their values.
  std::string shellWord(const std::string& word) const;
};

}  // namespace gpu_reduce
