// The calls that -fsanitize=thread puts before reads and writes, and wrappers for the library
// functions that read and write on the program's behalf.

#include <dlfcn.h>
#include <malloc.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <utility>

#include "oracles/execution/host/conditions/fortran_array.h"
#include "oracles/validity/offload/device/entry.h"

namespace gpu_reduce::offload {
namespace {

void read(const void* address, size_t size, Site site) {
  device().observe({Bytes::at(address, size), site});
}

void write(const void* address, size_t size, Site site) {
  device().observe({Bytes::at(address, size), site, /*isWrite=*/true});
}

/// There is only one thread, so an atomic operation is a plain one.
template <typename Word>
Word& atomically(Word* word, bool writes, Site site) {
  device().observe({Bytes::at(word, sizeof *word), site, /*isWrite=*/false, /*isAtomic=*/true});
  if (writes)
    device().observe({Bytes::at(word, sizeof *word), site, /*isWrite=*/true, /*isAtomic=*/true});
  return *word;
}

template <typename Word>
bool compareExchange(Word& word, Word* expected, Word value) {
  const bool matches = std::exchange(*expected, word) == word;
  if (matches)
    word = value;
  return matches;
}

Bytes blockAt(void* block) { return Bytes::at(block, malloc_usable_size(block)); }

void* allocated(void* block, bool isBlank) {
  if (block)
    device().allocate(blockAt(block), isBlank);
  return block;
}

void readElements(const FortranArray& array, const char* first, int rank, Site site) {
  if (rank == 0)
    return read(first, array.elementSize, site);
  const auto [stride, lower, upper] = array.dimensions[rank - 1];
  for (ptrdiff_t index = 0; index <= upper - lower; ++index)
    readElements(array, first + index * stride * array.elementSize, rank - 1, site);
}

/// In libgfortran, which only the program is linked with.
template <typename Function>
Function* original(Function* /*wrapper*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier,
// bugprone-macro-parentheses)

ENTRY void __tsan_init() { device(); }
ENTRY void __tsan_func_entry(void* /*caller*/) { device().enterFunction(CALLERS_FRAME); }
ENTRY void __tsan_func_exit() { device().exitFunction(); }
ENTRY void __tsan_vptr_update(void* /*object*/, void* /*table*/) {}
ENTRY void __tsan_read_range(void* address, size_t size) { read(address, size, CALLER); }
ENTRY void __tsan_write_range(void* address, size_t size) { write(address, size, CALLER); }

#define ACCESSES(size)                                                         \
  ENTRY void __tsan_read##size(void* address) { read(address, size, CALLER); } \
  ENTRY void __tsan_write##size(void* address) { write(address, size, CALLER); }

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)

#define FETCH(prefix, Word, name, operation)        \
  ENTRY Word prefix##name(Word* word, Word value) { \
    Word& target = atomically(word, true, CALLER);  \
    return std::exchange(target, operation);        \
  }

#define COMPARE_EXCHANGE(name, Word)                                         \
  ENTRY bool name(Word* word, Word* expected, Word value) {                  \
    return compareExchange(atomically(word, true, CALLER), expected, value); \
  }

#define ATOMICS(prefix, Word)                                                     \
  ENTRY Word prefix##load(Word* word) { return atomically(word, false, CALLER); } \
  COMPARE_EXCHANGE(prefix##compare_exchange_strong, Word)                         \
  COMPARE_EXCHANGE(prefix##compare_exchange_weak, Word)                           \
  FETCH(prefix, Word, store, value)                                               \
  FETCH(prefix, Word, exchange, value)                                            \
  FETCH(prefix, Word, fetch_add, target + value)                                  \
  FETCH(prefix, Word, fetch_sub, target - value)                                  \
  FETCH(prefix, Word, fetch_and, (target & value))                                \
  FETCH(prefix, Word, fetch_or, target | value)                                   \
  FETCH(prefix, Word, fetch_xor, target ^ value)

ATOMICS(__tsan_atomic8_, uint8_t)
ATOMICS(__tsan_atomic16_, uint16_t)
ATOMICS(__tsan_atomic32_, uint32_t)
ATOMICS(__tsan_atomic64_, uint64_t)

// GCC does not instrument the write of an update that has no instruction of its own, such as a sum
// of floats. With -fno-inline-atomics, it calls these.
COMPARE_EXCHANGE(__wrap___atomic_compare_exchange_1, uint8_t)
COMPARE_EXCHANGE(__wrap___atomic_compare_exchange_2, uint16_t)
COMPARE_EXCHANGE(__wrap___atomic_compare_exchange_4, uint32_t)
COMPARE_EXCHANGE(__wrap___atomic_compare_exchange_8, uint64_t)

ENTRY void* __wrap_malloc(size_t size) { return allocated(std::malloc(size), /*isBlank=*/true); }

ENTRY void* __wrap_calloc(size_t count, size_t size) {
  return allocated(std::calloc(count, size), /*isBlank=*/false);
}

ENTRY void* __wrap_realloc(void* block, size_t size) {
  device().free(blockAt(block));
  return allocated(std::realloc(block, size), /*isBlank=*/false);
}

ENTRY void __wrap_free(void* block) {
  device().free(blockAt(block));
  std::free(block);
}

ENTRY void* __wrap_memset(void* to, int value, size_t size) {
  write(to, size, CALLER);
  return std::memset(to, value, size);
}

ENTRY void* __wrap_memmove(void* to, const void* from, size_t size) {
  read(from, size, CALLER);
  write(to, size, CALLER);
  return std::memmove(to, from, size);
}

ENTRY void* __wrap_memcpy(void*, const void*, size_t) __attribute__((alias("__wrap_memmove")));

ENTRY int __wrap_printf(const char* format, ...) {
  device().observeOutput(CALLER);
  va_list values;
  va_start(values, format);
  const int written = std::vprintf(format, values);
  va_end(values);
  return written;
}

ENTRY int __wrap_puts(const char* line) {
  device().observeOutput(CALLER);
  return std::puts(line);
}

ENTRY int __wrap_putchar(int character) {
  device().observeOutput(CALLER);
  return std::putchar(character);
}

ENTRY void __wrap__gfortran_st_write(void* unit) {
  device().observeOutput(CALLER);
  original(__wrap__gfortran_st_write, "_gfortran_st_write")(unit);
}

#define OUTPUT_ITEM(name)                                      \
  ENTRY void __wrap_##name(void* unit, void* item, int size) { \
    read(item, size, CALLER);                                  \
    original(__wrap_##name, #name)(unit, item, size);          \
  }

OUTPUT_ITEM(_gfortran_transfer_integer_write)
OUTPUT_ITEM(_gfortran_transfer_logical_write)
OUTPUT_ITEM(_gfortran_transfer_real_write)

ENTRY void __wrap__gfortran_transfer_array_write(void* unit, const FortranArray* array, int kind,
                                                 size_t length) {
  readElements(*array, array->base, array->rank, CALLER);
  original(__wrap__gfortran_transfer_array_write, "_gfortran_transfer_array_write")(unit, array,
                                                                                    kind, length);
}

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier,
// bugprone-macro-parentheses)

}  // namespace gpu_reduce::offload
