#include "languages/cxx/worker/slice/calls.h"

#include <fmt/args.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Regex.h>

namespace gpu_reduce::cxx::slice {
namespace {

constexpr llvm::StringRef kSpecialRegister = "llvm.nvvm.read.ptx.sreg.";

/// The start of an intrinsic's name, and the call that does the same.
constexpr std::pair<llvm::StringRef, std::string_view> kIntrinsics[] = {
    {"llvm.memcpy.", "memcpy({}, {}, {})"},
    {"llvm.memset.", "memset({}, {}, {})"},
    {"llvm.trap", "__trap()"},
    {"llvm.nvvm.barrier.cta.sync.aligned.all", "__syncthreads()"},
    {"llvm.nvvm.bar.warp.sync", "__syncwarp({})"},
    {"llvm.nvvm.membar.cta", "__threadfence_block()"},
    {"llvm.nvvm.membar.gl", "__threadfence()"},
    {"llvm.nvvm.isspacep.global", "(bool)__isGlobal({})"},
    {"llvm.nvvm.isspacep.local", "(bool)__isLocal({})"},
    {"llvm.nvvm.isspacep.shared", "(bool)__isShared({})"},
    {"llvm.fabs.f32", "fabsf({})"},
    {"llvm.fabs.f64", "fabs({})"},
    {"llvm.fma.f32", "fmaf({}, {}, {})"},
    {"llvm.fma.f64", "fma({}, {}, {})"},
    {"llvm.sqrt.f32", "sqrtf({})"},
    {"llvm.sqrt.f64", "sqrt({})"},
    {"llvm.minnum.f32", "fminf({}, {})"},
    {"llvm.maxnum.f32", "fmaxf({}, {})"},
    {"llvm.ctpop.i32", "(unsigned)__popc({})"},
    {"llvm.ctpop.i64", "(unsigned long)__popcll({})"},
    {"llvm.ctlz.i32", "(unsigned)__clz({})"},
    {"llvm.ctlz.i64", "(unsigned long)__clzll({})"},
    {"llvm.cttz.i32", "(unsigned)__clz(__brev({}))"},
    {"llvm.bitreverse.i32", "__brev({})"},
    {"llvm.fshl.i32", "__funnelshift_l({1}, {0}, {2})"},
    {"llvm.fshr.i32", "__funnelshift_r({1}, {0}, {2})"},
};

llvm::StringRef calleeOf(const llvm::CallInst& call) {
  return call.getCalledFunction() ? call.getCalledFunction()->getName() : "";
}

/// A format for the arguments.
std::string formOf(const llvm::CallInst& call, const Vocabulary& vocabulary) {
  const llvm::StringRef name = calleeOf(call);
  const auto* row =
      llvm::find_if(kIntrinsics, [&](const auto& any) { return name.starts_with(any.first); });
  if (row != std::end(kIntrinsics))
    return llvm::isAlpha(row->second[0]) ? vocabulary.libraryCall(row->second)
                                         : std::string(row->second);
  // CUDA's own mathematics stays a call, so these come from a built-in function of the same name.
  static const llvm::Regex kMathematics(
      R"(^llvm\.(a?(sin|cos|tan)h?|atan2|(exp|log)(2|10)?|pow|floor|ceil|trunc|round|rint|)"
      R"(copysign)\.f(32|64)$)");
  llvm::SmallVector<llvm::StringRef> parts;
  if (!kMathematics.match(name, &parts))
    cannotExpress("a call of " + (name.empty() ? "a pointer" : name));
  return fmt::format("__builtin_{}{}({})", parts[1].str(), call.getType()->isFloatTy() ? "f" : "",
                     call.arg_size() == 1 ? "{}" : "{}, {}");
}

Expression intrinsicOf(const llvm::CallInst& call, Values& values) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const llvm::Value* argument : call.args())
    arguments.push_back(values.of(*argument).text);
  return {fmt::vformat(formOf(call, values.vocabulary()), arguments), CType::of(*call.getType()),
          Expression::Form::Prefix};
}

/// Exactly the parameter's type, which chooses among overloads.
std::string argumentFor(const Signature::Parameter& parameter, const llvm::Value& argument,
                        Values& values) {
  const Expression value =
      parameter.type->stars > 0 ? values.of(argument) : values.as(argument, *parameter.type);
  const bool fits = value.type.spelling() == parameter.spelling || parameter.spelling == "void*" ||
                    value.text.starts_with('"');
  return fits ? value.text : "(" + parameter.spelling + ")" + value.as(Expression::Form::Prefix);
}

/// From LLVM's `$0` to GCC's `%0`.
std::string templateOf(llvm::StringRef code) {
  std::string text;
  while (!code.empty()) {
    if (code.consume_front("$$")) {
      text += '$';
    } else if (code.consume_front("${:uid}")) {
      text += "%=";
    } else if (code.consume_front("$")) {
      text += '%';
    } else {
      text.append(code[0] == '%' ? 2 : 1, code[0]);
      code = code.drop_front();
    }
  }
  return text;
}

/// The one that has a name, if any does.
const llvm::Value* resultOf(const llvm::CallInst& call, unsigned position) {
  if (!call.getType()->isStructTy())
    return &call;
  for (const llvm::User* user : call.users())
    if (llvm::cast<llvm::ExtractValueInst>(user)->getIndices()[0] == position)
      return user;
  return nullptr;
}

}  // namespace

std::string coordinateOf(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<llvm::CallInst>(&instruction);
  llvm::StringRef name = call ? calleeOf(*call) : "";
  if (!name.consume_front(kSpecialRegister))
    return "";
  for (const auto& [inPtx, inCuda] : {std::pair("tid.", "threadIdx."),
                                      {"ntid.", "blockDim."},
                                      {"ctaid.", "blockIdx."},
                                      {"nctaid.", "gridDim."}})
    if (name.consume_front(inPtx))
      return inCuda + name.str();
  return "";
}

bool needsStatement(const llvm::CallInst& call) {
  return call.isInlineAsm() ||
         (calleeOf(call).starts_with(kSpecialRegister) && coordinateOf(call).empty());
}

Expression callOf(const llvm::CallInst& call, Values& values) {
  if (const std::string coordinate = coordinateOf(call); !coordinate.empty())
    return {values.vocabulary().coordinate(coordinate), CType::of(*call.getType())};
  const llvm::Function* callee = call.getCalledFunction();
  const auto builtin = values.signatures().find(calleeOf(call));
  const bool isBuiltin = builtin != values.signatures().end(),
             isPrintf = calleeOf(call) == "printf";
  if (!isBuiltin && !isPrintf && (!callee || callee->isDeclaration()))
    return intrinsicOf(call, values);

  std::vector<std::string> arguments;
  for (const auto& [position, argument] : llvm::enumerate(call.args()))
    arguments.push_back(
        isPrintf    ? values.of(*argument).text
        : isBuiltin ? argumentFor(builtin->second.parameters.at(position), *argument, values)
                    : values.assignedTo(*argument, values.typeOf(*callee->getArg(position))));
  const std::string name = isPrintf    ? "printf"
                           : isBuiltin ? builtin->second.name
                                       : values.nameOf(*callee);
  return {fmt::format("{}({})", name, fmt::join(arguments, ", ")),
          isBuiltin && !isPrintf ? *builtin->second.result : CType::of(*call.getType(), isPrintf)};
}

std::string assemblyOf(const llvm::CallInst& call, Values& values) {
  const auto* code = dyn_cast<llvm::InlineAsm>(call.getCalledOperand());
  if (!code) {
    std::string name = calleeOf(call).substr(kSpecialRegister.size()).str();
    if (name.starts_with("lanemask."))
      name[name.find('.')] = '_';
    const CType type = values.typeOf(call);
    return fmt::format("{0} {1};\nasm volatile(\"mov.u{2} %0, %%{3};\" : \"={4}\"({1}));\n",
                       type.spelling(), values.nameOf(call), type.bits, name,
                       type.bits == 64 ? 'l' : 'r');
  }

  struct Output {
    std::string constraint, name, start;
    CType type;
  };
  std::vector<Output> outputs;
  std::vector<std::string> inputs, clobbers;
  const llvm::Use* argument = call.arg_begin();
  for (llvm::StringRef constraint : llvm::split(code->getConstraintString(), ',')) {
    size_t tied = 0;
    if (constraint.contains('*'))
      cannotExpress("assembly with an operand in memory");
    if (constraint.starts_with("=")) {
      const llvm::Value* result = resultOf(call, outputs.size());
      outputs.push_back({constraint.ltrim("=&").str(),
                         result ? values.nameOf(*result) : values.freshName("unused"), "",
                         result
                             ? values.typeOf(*result)
                             : CType::of(*call.getType()->getStructElementType(outputs.size()))});
    } else if (constraint.consume_front("~{")) {
      clobbers.push_back(stringLiteral(constraint.drop_back()));
    } else if (llvm::to_integer(constraint, tied)) {
      outputs.at(tied).start = " = " + values.assignedTo(**argument++, outputs.at(tied).type);
    } else if (!constraint.empty()) {
      // The literal of a short is an int.
      const Expression input = values.of(**argument++);
      const bool isWider = constraint == "h" && input.form != Expression::Form::Infix &&
                           isa<llvm::Constant>(argument[-1]);
      inputs.push_back(
          fmt::format("\"{}\"({}{})", constraint.str(), isWider ? "(short)" : "", input.text));
    }
  }

  std::string text;
  std::vector<std::string> results;
  for (const auto& [constraint, name, start, type] : outputs) {
    text += fmt::format("{} {}{};\n", type.spelling(), name, start);
    results.push_back(fmt::format("\"{}{}\"({})", start.empty() ? '=' : '+', constraint, name));
  }
  return text + fmt::format("asm{}({} : {} : {}{}{});\n", code->hasSideEffects() ? " volatile" : "",
                            stringLiteral(templateOf(code->getAsmString())),
                            fmt::join(results, ", "), fmt::join(inputs, ", "),
                            clobbers.empty() ? "" : " : ", fmt::join(clobbers, ", "));
}

}  // namespace gpu_reduce::cxx::slice
