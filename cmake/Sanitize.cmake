# Instruments the project with the sanitizers in GPU_REDUCE_SANITIZE, for scripts/sanitize and
# scripts/fuzz. It needs Clang.

# All that links `support` inherits the flags, which leaves out what is loaded into users' programs.
# Code that includes Clang's or Flang's headers is left out too: LLVM's inline allocators would
# poison memory that its uninstrumented libraries then hand out.
set(holds_llvm "$<IN_LIST:$<TARGET_PROPERTY:NAME>,gpu-reduce-clang$<SEMICOLON>gpu-reduce-flang>")
set(flags -fsanitize=${GPU_REDUCE_SANITIZE} -gline-tables-only -D_GLIBCXX_ASSERTIONS)
target_compile_options(support PUBLIC "$<$<NOT:${holds_llvm}>:${flags}>" "$<${holds_llvm}:-O0>")
target_link_options(support PUBLIC -fsanitize=${GPU_REDUCE_SANITIZE})

# Only the interpreter is worth the time that optimising it takes.
target_compile_options(ptx PRIVATE -O1)

# libFuzzer steers by the coverage of these.
if(GPU_REDUCE_SANITIZE MATCHES address)
  foreach(folder ptx ir directives reducer passes)
    target_compile_options(${folder} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  set_source_files_properties(oracles/execution/gpu/protocol.cpp DIRECTORY oracles PROPERTIES
    COMPILE_OPTIONS -fsanitize=fuzzer-no-link SKIP_PRECOMPILE_HEADERS ON)
endif()

# Folders whose flags are alike share precompiled headers, which halves the time of the build.
# Some libraries bring -pthread, which must be alike too.
target_compile_options(support PUBLIC -pthread)
function(share_headers first)
  target_precompile_headers(${first} PRIVATE scripts/lint.h)
  foreach(folder ${ARGN})
    target_precompile_headers(${folder} REUSE_FROM ${first})
  endforeach()
endfunction()
share_headers(support cxx fortran)
share_headers(ptx)
share_headers(ir directives reducer passes)
share_headers(oracles capture report cli)
