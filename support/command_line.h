// Command lines as a POSIX shell reads and writes them, without any expansion.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gpu_reduce {

using Words = std::vector<std::string>;

/// Throws an Error if a quote is not closed.
Words splitCommandLine(std::string_view line);

/// Quotes each word that a shell would split or expand.
std::string joinCommandLine(const Words& words);

/// The user's quoting stays if no word changes.
std::string rewriteWords(const std::string& line,
                         const std::function<std::string(const std::string&)>& rewrite);

/// `text` with each `placeholder` replaced.
std::string substitute(std::string_view text, std::string_view placeholder, std::string_view value);
Words substitute(Words words, std::string_view placeholder, std::string_view value);

}  // namespace gpu_reduce
