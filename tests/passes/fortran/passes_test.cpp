#include "tests/passes/fortran/example.h"

namespace gpu_reduce::fortran {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(FortranPasses, RemoveStatementsWithTheirDirectives) {
  EXPECT_THAT(
      candidates(removeStatements, "!$acc kernels loop; do i = 1, 2; if (p) x = i; end do; end"),
      ElementsAre("end", "!$acc kernels loop; do i = 1, 2; end do; end"));
}

TEST(FortranPasses, RemoveTheItemsThatAnArrayRepeats) {
  const auto with = [](const std::string& value) { return "real :: a(4); a = " + value + "; end"; };
  EXPECT_THAT(candidates(removePadding, with("reshape([1.], shape(a), [2., 3.])")),
              ElementsAre(with("1."), with("3."), with("reshape([1.], shape(a), [3.])")));
  EXPECT_THAT(candidates(removePadding, with("reshape(a, [4], a)")), IsEmpty());
}

TEST(FortranPasses, RemoveOnlyTheCallsThatLeadToMuchCode) {
  std::string heavy = "subroutine heavy; ";
  for (int i = 0; i < 200; ++i)
    heavy += "x = 1; ";
  const std::string rest = "end; subroutine light; end; " + heavy + "end";
  EXPECT_THAT(
      candidates(removeSubtrees,
                 "call driver; call light; end; subroutine driver; call heavy; " + rest),
      testing::UnorderedElementsAre("call light; end; subroutine driver; call heavy; " + rest,
                                    "call driver; call light; end; subroutine driver; " + rest));
}

TEST(FortranPasses, CallABindingDirectly) {
  const std::string rest =
      "end type; contains; subroutine g(o, x); class(t) :: o; print *, o%i, x; end subroutine; end "
      "module; use m; type(t) :: a(2); ";
  EXPECT_THAT(cleanCandidates(callBindingsDirectly,
                              "module m; type t; integer :: i; contains; procedure :: f => g; " +
                                  rest + "call a(1)%f(2.); end"),
              ElementsAre("module m; type t; integer :: i; " + rest + "call g(a(1), 2.); end"));
}

TEST(FortranPasses, MergeAnExtensionIntoItsParent) {
  EXPECT_THAT(candidates(mergeExtensions,
                         "module m; public :: a, b; type, abstract :: a; real :: x; contains; "
                         "procedure(i), deferred :: f; end type; "
                         "type, extends(a) :: b; real :: y; contains; procedure :: f => g; end "
                         "type; type(b) :: v; end module"),
              ElementsAre("module m; public :: a; type :: a; real :: x; real :: y; contains; "
                          "procedure :: f => g; end type; type(a) :: v; end module"));
}

TEST(FortranPasses, ResolveAGeneric) {
  const std::string module =
      "module m; interface f; module procedure g, h; end interface; contains; subroutine g; end "
      "subroutine; subroutine h(x); end subroutine; end module; ";
  EXPECT_THAT(candidates(resolveGenerics, module + "use m, only: f; call f; end"),
              ElementsAre(module + "use m; call g; end", module + "use m; call h; end"));
}

TEST(FortranPasses, UnwrapATypeOfOneComponent) {
  EXPECT_THAT(cleanCandidates(
                  unwrapTypes,
                  "type t; real :: v(3); end type; type(t) :: a; a%v(1) = 2; print *, a%v(1); end"),
              ElementsAre("real, dimension(3) :: a; a(1) = 2; print *, a(1); end"));
}

TEST(FortranPasses, RemoveLabelsAndAlternateReturns) {
  EXPECT_THAT(candidates(removeLabels, "7 call s(*9); 9 stop 1; end; subroutine s(*); end"),
              ElementsAre("call s(* 9); 9 stop 1; end; subroutine s(*); end",
                          "7 call s(* 9); 9 continue; end; subroutine s(*); end",
                          "7 call s; 9 stop 1; end; subroutine s; end"));
}

TEST(FortranPasses, HoistAnAssociateWithItsSelectors) {
  EXPECT_THAT(candidates(hoistBranches, "associate (k => x + 1); y = 2 * k; end associate; end"),
              ElementsAre("y = 2 * (x + 1); end"));
}

TEST(FortranPasses, RemoveAMemberOfACommonBlockEverywhere) {
  EXPECT_THAT(
      candidates(removeCommonMembers,
                 "common /c/ a(2), b; b = 2; end; subroutine s; common /c/ a(2), b; a(1) = b; end"),
      ElementsAre("common / c / b; b = 2; end; subroutine s; common / c / b; end",
                  "common / c / a(2); end; subroutine s; common / c / a(2); a(1) = 1; end"));
}

TEST(FortranPasses, TakeNoNameAfterRealForAKind) {
  EXPECT_THAT(
      candidates(removeSymbols, "real :: v; end; real function f(); f = 1; end"),
      testing::UnorderedElementsAre("end; real function f(); f = 1; end", "real :: v; end"));
  EXPECT_THAT(candidates(removeKinds, "real function f(x); real(8) :: x; f = x; end"),
              ElementsAre("real function f(x); real :: x; f = x; end"));
}

TEST(FortranPasses, HoistBranches) {
  EXPECT_THAT(candidates(hoistBranches, "if (p) then; x = 1; else; if (q) x = 2; end if; end"),
              ElementsAre("x = 1; end", "if (q) x = 2; end",
                          "if (p) then; x = 1; else; x = 2; end if; end"));
}

TEST(FortranPasses, TurnOneTripOfAParallelLoopIntoParallel) {
  EXPECT_THAT(
      candidates(pickIterations,
                 "!$acc parallel loop gang copy(a); do i = 1, n - 1; a(i) = 2 * i; end do; end"),
      ElementsAre("!$acc parallel copy(a); a(1) = 2 * 1; !$acc end parallel; end",
                  "!$acc parallel copy(a); a((n - 1)) = 2 * (n - 1); !$acc end parallel; end"));
}

TEST(FortranPasses, KeepTheLoopsOfARoutineParallel) {
  EXPECT_THAT(candidates(pickIterations,
                         "subroutine s(a); !$acc routine vector; real :: a(2);"
                         "!$acc loop vector; do i = 1, 2; a(i) = 0; end do; end"),
              IsEmpty());
}

TEST(FortranPasses, ObserveAnEarlierVariable) {
  EXPECT_THAT(
      cleanCandidates(observeVariables,
                      "real :: a(2); !$acc kernels; a = 1; !$acc end kernels;"
                      "x = sum(a); print *, x; end"),
      ElementsAre("real :: a(2); !$acc kernels; a = 1; !$acc end kernels; print *, a; end"));
}

TEST(FortranPasses, UseOnlyOperandsThatFit) {
  EXPECT_THAT(
      candidates(useOperands, "real :: a(2); y = 0; call s(a(i) * x); end"),
      ElementsAre("real :: a(2); y = 0; call s(a(i)); end", "real :: a(2); y = 0; call s(x); end",
                  "real :: a(2); y = 0; call s(i * x); end"));
}

TEST(FortranPasses, ForwardParametersAndComponents) {
  EXPECT_THAT(
      cleanCandidates(forwardValues,
                      "integer, parameter :: wp = kind(1d0);"
                      "type t; integer :: n = 4; end type; type(t) :: s;"
                      "print *, s%n * 2._wp; end"),
      ElementsAre("type t; integer :: n = 4; end type; type(t) :: s; print *, s%n * 2._8; end",
                  "integer, parameter :: wp = kind(1d0); print *, 4 * 2._wp; end"));
}

TEST(FortranPasses, ShrinkExtentsWithBounds) {
  EXPECT_THAT(candidates(shrinkNumbers, "real(8) :: a(8); do i = 1, 8; end do; end"),
              ElementsAre("real(8) :: a(1); do i = 1, 1; end do; end",
                          "real(8) :: a(2); do i = 1, 2; end do; end",
                          "real(8) :: a(4); do i = 1, 4; end do; end"));
}

TEST(FortranPasses, RemoveADummyWithItsUses) {
  EXPECT_THAT(candidates(removeSymbols,
                         "subroutine s(x, n); real :: x; integer :: n; x = x + n; end;"
                         "call s(y, 3); end"),
              Contains("subroutine s(x); real :: x; x = x + 1; end; call s(y); end"));
}

TEST(FortranPasses, RemoveKinds) {
  EXPECT_THAT(candidates(removeKinds,
                         "real(kind=wp) :: a; real*8 b; double precision c;"
                         "a = real(i, wp) + 1.5_wp * 2d0; end"),
              ElementsAre("real :: a; real b; real c; a = real(i) + 1.5 * 2e0; end"));
}

TEST(FortranPasses, FixAllocatables) {
  EXPECT_THAT(
      candidates(fixAllocatables,
                 "real, allocatable, dimension(:) :: a, b;"
                 "allocate(a(0:2 * 3), b(n)); deallocate(a); end"),
      ElementsAre("real, allocatable, dimension(:) :: b; real :: a(0:6); allocate(b(n)); end"));
}

TEST(FortranPasses, RemoveADimensionThroughCalls) {
  EXPECT_THAT(
      candidates(removeDimensions,
                 "real :: a(2, 3); call s(a); contains; subroutine s(b);"
                 "real :: b(:, :); b(1, :) = size(b, 2); end subroutine; end"),
      ElementsAre("real :: a(2); call s(a); contains; subroutine s(b); real :: b(:); b(1) = 1; "
                  "end subroutine; end",
                  "real :: a(3); call s(a); contains; subroutine s(b); real :: b(:); "
                  "b(:) = size(b, 1); end subroutine; end"));
}

TEST(FortranPasses, InlineProcedures) {
  EXPECT_THAT(
      cleanCandidates(inlineProcedures,
                      "real :: a(2, 3); integer :: i; i = 2; call s(a(:, i)); print *, a; contains;"
                      "subroutine s(b); real :: b(2); integer :: i; do i = 1, 2; b(i) = f(i + 1);"
                      "end do; end subroutine; function f(n); f = 2 * n; end function; end"),
      ElementsAre("real :: a(2, 3); integer :: i; integer :: i2; i = 2; do i2 = 1, 2; "
                  "a(i2, i) = f(i2 + 1); end do; print *, a; contains; function f(n); f = 2 * n; "
                  "end function; end",
                  testing::HasSubstr("b(i) = (2 * (i + 1)); end do; end subroutine; end")));
}

TEST(FortranPasses, MergeAModuleIntoTheProgram) {
  EXPECT_THAT(candidates(mergeModules,
                         "module m; implicit none; private; real, public :: x; contains;"
                         "subroutine s; end subroutine; end module;"
                         "program p; use m; implicit none; x = 1; end program"),
              ElementsAre("program p; implicit none; real :: x; x = 1; contains; subroutine s; "
                          "end subroutine; end program"));
}

}  // namespace
}  // namespace gpu_reduce::fortran
