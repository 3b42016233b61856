// The statements follow the dominator tree. A block with one way in stands where that is. One with
// several stands after the `if` of its dominator, and one that a loop leads out to after that loop.
// So each variable's scope covers its uses, and few jumps need a `goto`.
#include "languages/cxx/worker/slice/control.h"

#include <fmt/core.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <set>

#include "languages/cxx/worker/slice/calls.h"

namespace gpu_reduce::cxx::slice {
namespace {

using Block = const llvm::BasicBlock*;
using Blocks = std::vector<Block>;

/// Where control goes without a `goto`.
struct Exits {
  Block next = nullptr;  ///< At the end of the present statement.
  Block onContinue = nullptr, onBreak = nullptr;
};

std::string braced(const std::string& statements) { return "{\n" + statements + "}\n"; }

class Body {
 public:
  Body(llvm::Function& function, Values& values);

  std::string write() { return tree(&function_.getEntryBlock(), {}); }

 private:
  void place(llvm::BasicBlock& block);
  bool isHeader(Block block) const { return loops_.isLoopHeader(block); }

  /// A block, and all that it dominates.
  std::string tree(Block block, Exits exits);
  /// `first`, and then the trees of some blocks.
  std::string sequence(llvm::function_ref<std::string(Exits)> first, const Blocks& rest,
                       Exits exits);
  std::string loop(Block header, Block after);
  const llvm::PHINode* counterOf(const llvm::Loop& loop) const;
  std::string blockAndMerges(Block block, Exits exits);
  std::string statement(const llvm::Instruction& instruction);
  std::string terminator(Block block, Exits exits);
  std::string jump(Block from, Block to, Exits exits);
  std::string copies(Block from, Block to);
  bool reads(const llvm::Value& expression, const std::set<const llvm::Value*>& variables) const;
  std::string negation(const llvm::Value& condition);

  llvm::Function& function_;
  Values& values_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  std::map<Block, Blocks> afterBranch_, afterLoop_;
  std::set<Block> placed_;
  std::set<const llvm::Value*> counters_;  ///< The phis that a `for` sets.
  std::map<Block, std::string> labels_;
};

Body::Body(llvm::Function& function, Values& values)
    : function_(function), values_(values), dominators_(function), loops_(dominators_) {
  llvm::ReversePostOrderTraversal<llvm::Function*> order(&function);
  if (llvm::containsIrreducibleCFG<Block>(order, loops_))
    cannotExpress("a jump into a loop");
  for (llvm::BasicBlock* block : llvm::drop_begin(order))
    place(*block);
  values_.fold(function);
}

void Body::place(llvm::BasicBlock& block) {
  const Block dominator = dominators_[&block]->getIDom()->getBlock();
  const llvm::Loop* left = nullptr;
  for (const llvm::Loop* loop = loops_[dominator]; loop && !loop->contains(&block);
       loop = loop->getParentLoop())
    left = loop;
  if (!left && (isHeader(&block) || block.getUniquePredecessor()))
    return;
  placed_.insert(&block);
  (left ? afterLoop_[left->getHeader()] : afterBranch_[dominator]).push_back(&block);

  // The variables of a loop are declared before it, and need no copies on the way out.
  for (llvm::PHINode& phi : llvm::make_early_inc_range(block.phis())) {
    auto* variable = dyn_cast_or_null<llvm::PHINode>(phi.hasConstantValue());
    if (left && variable && variable->getParent() == left->getHeader()) {
      phi.replaceAllUsesWith(variable);
      phi.eraseFromParent();
    }
  }
}

std::string Body::tree(Block block, Exits exits) {
  if (!isHeader(block))
    return blockAndMerges(block, exits);
  return sequence([&](Exits inner) { return loop(block, inner.next); }, afterLoop_[block], exits);
}

std::string Body::sequence(llvm::function_ref<std::string(Exits)> first, const Blocks& rest,
                           Exits exits) {
  const auto before = [&](size_t index) {
    return Exits{index < rest.size() ? rest[index] : exits.next, exits.onContinue, exits.onBreak};
  };
  std::string text;
  for (const Block block : rest)
    for (const llvm::PHINode& phi : block->phis())
      text += fmt::format("{} {};\n", values_.typeOf(phi).spelling(), values_.nameOf(phi));
  text += first(before(0));
  for (size_t index = 0; index < rest.size(); ++index) {
    const std::string statements = tree(rest[index], before(index + 1));
    if (labels_.contains(rest[index]))
      text += labels_[rest[index]] + ":;\n";
    // A goto must not pass a declaration.
    const bool isPassed = llvm::any_of(llvm::drop_begin(rest, index + 1),
                                       [&](Block later) { return labels_.contains(later); });
    text += isPassed && !statements.empty() ? braced(statements) : statements;
  }
  return text;
}

/// The phi that the test of the loop reads, if it steps by something that the loop does not change.
const llvm::PHINode* Body::counterOf(const llvm::Loop& loop) const {
  const auto isInside = [&](const llvm::User* user) {
    return loop.contains(llvm::cast<llvm::Instruction>(user));
  };
  for (const llvm::PHINode& phi : loop.getHeader()->phis()) {
    const auto* step =
        dyn_cast<llvm::BinaryOperator>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
    if (step && values_.isFolded(*step) && step->getOperand(0) == &phi &&
        loop.isLoopInvariant(step->getOperand(1)) && llvm::all_of(phi.users(), isInside) &&
        reads(*loop.getHeader()->getTerminator()->getOperand(0), {&phi}))
      return &phi;
  }
  return nullptr;
}

std::string Body::loop(Block header, Block after) {
  const llvm::Loop& whole = *loops_[header];
  const Exits exits{header, header, after};
  const auto* test = dyn_cast<llvm::BranchInst>(header->getTerminator());
  const auto isInTest = [&](const llvm::Instruction& any) {
    return isa<llvm::PHINode>(any) || values_.isFolded(any) || &any == test;
  };
  const bool testsFirst = test && test->isConditional() && after && after->phis().empty() &&
                          llvm::is_contained(test->successors(), after) &&
                          llvm::all_of(*header, isInTest);
  const llvm::PHINode* counter = testsFirst ? counterOf(whole) : nullptr;
  counters_.insert(counter);

  const auto start = [&](const llvm::PHINode& phi) {
    const CType type = values_.typeOf(phi);
    return fmt::format(
        "{} {} = {};", type.spelling(), values_.nameOf(phi),
        values_.assignedTo(*phi.getIncomingValueForBlock(whole.getLoopPreheader()), type));
  };
  std::string text;
  for (const llvm::PHINode& phi : header->phis())
    text += &phi == counter ? "" : start(phi) + "\n";
  if (findOptionMDForLoop(&whole, "llvm.loop.unroll.enable") ||
      findOptionMDForLoop(&whole, "llvm.loop.unroll.full"))
    text += "#pragma unroll\n";
  if (findOptionMDForLoop(&whole, "llvm.loop.unroll.disable"))
    text += "#pragma unroll 1\n";
  if (!testsFirst)
    return text + "for (;;) " + braced(blockAndMerges(header, exits));

  const bool staysIfTrue = test->getSuccessor(1) == after;
  const std::string condition =
      staysIfTrue ? values_.of(*test->getCondition()).text : negation(*test->getCondition());
  text += counter
              ? fmt::format(
                    "for ({} {}; {} = {}) ", start(*counter), condition, values_.nameOf(*counter),
                    values_.assignedTo(*counter->getIncomingValueForBlock(whole.getLoopLatch()),
                                       values_.typeOf(*counter)))
              : fmt::format("while ({}) ", condition);
  return text + braced(jump(header, test->getSuccessor(staysIfTrue ? 0 : 1), exits));
}

std::string Body::blockAndMerges(Block block, Exits exits) {
  std::string text;
  for (const llvm::Instruction& instruction : *block)
    if (!instruction.isTerminator() && !values_.isFolded(instruction))
      text += statement(instruction);
  return text + sequence([&](Exits inner) { return terminator(block, inner); }, afterBranch_[block],
                         exits);
}

std::string Body::statement(const llvm::Instruction& instruction) {
  if (const auto* phi = dyn_cast<llvm::PHINode>(&instruction);
      phi && (isHeader(phi->getParent()) || placed_.contains(phi->getParent())))
    return "";
  if (const auto* member = dyn_cast<llvm::ExtractValueInst>(&instruction);
      member && isa<llvm::CallInst>(member->getAggregateOperand()))
    return "";
  if (const auto* local = dyn_cast<llvm::AllocaInst>(&instruction))
    return declaratorOf(*local, local->getAlign(), values_) + " = {};\n";
  if (const auto* call = dyn_cast<llvm::CallInst>(&instruction); call && needsStatement(*call))
    return assemblyOf(*call, values_);
  if (const auto* store = dyn_cast<llvm::StoreInst>(&instruction)) {
    const llvm::Value& value = *store->getValueOperand();
    const CType type =
        isa<llvm::ConstantData>(value) ? CType::of(*value.getType()) : values_.typeOf(value);
    const Expression target = values_.object(*store->getPointerOperand(), type, !store->isSimple());
    return fmt::format("{} = {};\n", target.text, values_.assignedTo(value, target.type));
  }
  const Expression value = isa<llvm::PHINode>(instruction) ? values_.of(*instruction.getOperand(0))
                                                           : values_.compute(instruction);
  if (instruction.use_empty())
    return instruction.mayHaveSideEffects() ? value.text + ";\n" : "";
  const CType type = values_.typeOf(instruction);
  return fmt::format("{} {} = {};\n", type.spelling(), values_.nameOf(instruction),
                     value.assignedTo(type));
}

std::string Body::negation(const llvm::Value& condition) {
  return "!" + values_.of(condition).as(Expression::Form::Prefix);
}

std::string Body::terminator(Block block, Exits exits) {
  const llvm::Instruction& last = *block->getTerminator();
  if (isa<llvm::UnreachableInst>(last))
    return "__builtin_unreachable();\n";
  if (isa<llvm::ReturnInst>(last) && last.getNumOperands() == 0)
    return exits.next ? "return;\n" : "";
  if (isa<llvm::ReturnInst>(last))
    return fmt::format("return {};\n", values_.assignedTo(*last.getOperand(0),
                                                          CType::of(*function_.getReturnType())));
  const auto* branch = dyn_cast<llvm::BranchInst>(&last);
  if (!branch)
    cannotExpress(last.getOpcodeName());
  std::string yes = jump(block, branch->getSuccessor(0), exits);
  if (branch->isUnconditional() || branch->getSuccessor(0) == branch->getSuccessor(1))
    return yes;
  const std::string no = jump(block, branch->getSuccessor(1), exits);
  if (yes.empty())
    return fmt::format("if ({}) {}", negation(*branch->getCondition()), braced(no));
  return fmt::format("if ({}) {}{}", values_.of(*branch->getCondition()).text, braced(yes),
                     no.empty() ? "" : "else " + braced(no));
}

std::string Body::jump(Block from, Block to, Exits exits) {
  if (!placed_.contains(to) && !dominators_.dominates(to, from))
    return tree(to, exits);
  std::string text = copies(from, to);
  if (to == exits.next)
    return text;
  if (to == exits.onContinue || to == exits.onBreak)
    return text + (to == exits.onBreak ? "break;\n" : "continue;\n");
  if (isa<llvm::ReturnInst>(to->front()) && function_.getReturnType()->isVoidTy())
    return "return;\n";
  if (!labels_.contains(to))
    labels_[to] = values_.freshName("next");
  return text + "goto " + labels_[to] + ";\n";
}

bool Body::reads(const llvm::Value& expression,
                 const std::set<const llvm::Value*>& variables) const {
  return variables.contains(&expression) ||
         (values_.isFolded(expression) &&
          llvm::any_of(llvm::cast<llvm::User>(expression).operands(),
                       [&](const llvm::Value* operand) { return reads(*operand, variables); }));
}

/// The phis of a block all change at once.
std::string Body::copies(Block from, Block to) {
  std::string temporaries, assignments;
  std::set<const llvm::Value*> changed;
  for (const llvm::PHINode& phi : to->phis()) {
    const llvm::Value& value = *phi.getIncomingValueForBlock(from);
    if (&value == &phi || counters_.contains(&phi))
      continue;
    std::string text = values_.assignedTo(value, values_.typeOf(phi));
    if (reads(value, changed)) {
      const std::string name = values_.freshName("v");
      temporaries += fmt::format("{} {} = {};\n", values_.typeOf(phi).spelling(), name,
                                 std::exchange(text, name));
    }
    assignments += fmt::format("{} = {};\n", values_.nameOf(phi), text);
    changed.insert(&phi);
  }
  return temporaries + assignments;
}

}  // namespace

std::string bodyOf(llvm::Function& function, Values& values) {
  return Body(function, values).write();
}

std::string declaratorOf(const llvm::Value& variable, llvm::Align alignment, Values& values) {
  const CType element = values.typeOf(variable).pointee();
  const std::optional<uint64_t> length = values.lengthOf(variable);
  return fmt::format(
      "{}{} {}{}",
      alignment.value() > element.bytes() ? fmt::format("__align__({}) ", alignment.value()) : "",
      element.spelling(), values.nameOf(variable),
      !length ? ""
      : *length == 0 && isa<llvm::GlobalVariable>(variable)
          ? "[]"
          : fmt::format("[{}]", std::max<uint64_t>(*length, 1)));
}

}  // namespace gpu_reduce::cxx::slice
