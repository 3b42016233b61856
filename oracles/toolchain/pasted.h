// Makes a command as the user has typed or pasted it fit to run in a private folder.
#pragma once

#include "oracles/toolchain/compiler_line.h"
#include "reducer/case.h"

namespace gpu_reduce {

/// The real files that its words name go by {case}. The line of a known compiler also loses its
/// cache, its files of options, and whatever names the sources or an output. Throws an Error if a
/// file of options cannot be read.
Side anchored(Side side, const Case& subject);

/// Points the folders of headers that are the user's into the tree, whose top it may raise. Says
/// whether there were any.
bool moveIncludesIntoTree(Side& side, Setup& setup);

}  // namespace gpu_reduce
