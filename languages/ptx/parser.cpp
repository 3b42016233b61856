#include "languages/ptx/parser.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

#include <span>
#include <utility>

#include "languages/ptx/lexer.h"
#include "languages/ptx/operand_parser.h"
#include "languages/ptx/scopes.h"

namespace gpu_reduce::ptx {
namespace {

using enum Token::Kind;

/// The most values that the gaps of a module's nested initialisers may add up to.
constexpr uint64_t kPaddingLimit = 1 << 20;
constexpr uint64_t kElementLimit = uint64_t{1} << 40;
constexpr size_t kMostDimensions = 32;

bool isLinkage(std::string_view word) {
  return word == ".visible" || word == ".extern" || word == ".weak" || word == ".common";
}

/// `tab[1]` as `[tab+4]`.
Operand placeOf(Operand element) {
  const std::string_view text =
      std::exchange(element.text, element.text.substr(0, element.text.find('[')));
  const uint64_t offset = std::exchange(element.bits, 0);
  return {.kind = Operand::Kind::Address,
          .isElement = true,
          .bits = offset,
          .text = text,
          .parts = {element}};
}

class Parser {
 public:
  Parser(Module& module, std::string_view fileName)
      : module_(module),
        lexer_(module.text.view(), fileName),
        scopes_(module),
        operands_(lexer_, scopes_) {}

  void parseModule() {
    while (!lexer_.at(End))
      if (!lexer_.accept(";"))
        module_.statements.push_back(topLevelStatement());
  }

 private:
  Statement topLevelStatement();
  bool directive();
  void location();
  void section();

  uint32_t function();
  std::vector<Variable> parameterList();
  std::vector<uint32_t> declareParameters(std::vector<Variable> parameters);
  void tuning(Function& function);
  void body(Function& function);
  void reserve(Function& function, const char* body);
  Statement bodyStatement(Function& function);
  uint32_t label(std::string_view name, const Function& function);
  Instruction instruction(const Token& opcode);

  Statement declaration(std::string_view first, bool isExtern);
  Variable attributes(std::string_view first);
  Variable declarator(Variable variable);
  std::vector<uint64_t> extents(Variable& variable);
  void flatten(Operand value, std::span<const uint64_t> dimensions, std::vector<Operand>& flat);

  Module& module_;
  Lexer lexer_;
  Scopes scopes_;
  OperandParser operands_;
  SourceLocation location_;
  uint32_t usedBytes_ = ~uint32_t{0};  ///< For the next instruction.
  uint64_t padding_ = 0;
  size_t counted_ = 0;  ///< How far `reserve` has read.
};

Statement Parser::topLevelStatement() {
  const std::string_view first = lexer_.peek().text;
  if (directive())
    return {Statement::Kind::Directive, lexer_.since(first)};
  while (isLinkage(lexer_.peek().text))
    lexer_.take();
  if (!lexer_.at(".entry") && !lexer_.at(".func"))
    return declaration(first, first == ".extern");
  const uint32_t index = function();
  return {Statement::Kind::Function, lexer_.since(first), index};
}

bool Parser::directive() {
  if (lexer_.accept(".loc")) {
    location();
  } else if (lexer_.accept(".version") || lexer_.accept(".address_size")) {
    lexer_.expect(Number, "a number");
  } else if (lexer_.accept(".target")) {
    do {
      llvm::StringRef target = lexer_.expect(Name, "a target such as sm_90");
      if (target.consume_front("sm_"))
        target.consumeInteger(10, module_.architecture);
    } while (lexer_.accept(","));
  } else if (lexer_.accept(".file")) {
    const uint64_t number = lexer_.expectCount();
    while (lexer_.at(String)) {  // LLVM may put the folder before the name.
      const std::string_view quoted = lexer_.take().text;
      module_.files[number] = quoted.substr(1, quoted.size() - 2);
    }
    while (lexer_.accept(","))
      lexer_.expectCount();
  } else if (lexer_.accept(".section")) {
    section();
  } else if (lexer_.accept(".pragma")) {
    if (llvm::StringRef words = lexer_.peek().text; words.consume_front("\"used_bytes_mask "))
      words.consumeInteger(0, usedBytes_);
    lexer_.skipPast(";");
  } else if (lexer_.accept(".alias")) {
    lexer_.skipPast(";");
  } else {
    return false;
  }
  return true;
}

void Parser::location() {
  location_.file = lexer_.expectCount();
  location_.line = lexer_.expectCount();
  location_.column = lexer_.at(Number) ? lexer_.expectCount() : 0;
  // function_name LABEL+OFFSET, inlined_at FILE LINE COLUMN
  while (lexer_.accept(",")) {
    if (lexer_.expect(Name, "function_name or inlined_at") == "function_name")
      lexer_.take();
    while (lexer_.at(Number) || lexer_.at("+"))
      lexer_.take();
  }
}

void Parser::section() {
  lexer_.skipPast("{");
  lexer_.skipPast("}");
}

uint32_t Parser::function() {
  const Token keyword = lexer_.take();
  if (lexer_.accept(".attribute")) {
    lexer_.skipPast(")");
    lexer_.accept(")");
  }
  std::vector<Variable> results;
  if (lexer_.accept("(")) {
    results = parameterList();
    lexer_.expect(")");
  }
  const std::string_view name = lexer_.expect(Name, "the name of a function");
  Function header{.name = name, .isKernel = keyword.text == ".entry", .line = keyword.line};
  std::vector<Variable> parameters;
  header.parameterText = name.substr(name.size());
  if (const std::string_view open = lexer_.peek().text; lexer_.accept("(")) {
    parameters = parameterList();
    header.hasParameterList = true;
    header.parameterText = {open.data() + 1, lexer_.peek().text.data()};
    lexer_.expect(")");
  }
  tuning(header);

  const uint32_t index = scopes_.declareFunction(name);
  Function& function = module_.functions[index];
  if (function.isDefined) {
    if (lexer_.at("{"))
      lexer_.fail(fmt::format("'{}' is defined twice; remove or rename one", name));
    return index;
  }
  function = std::move(header);
  scopes_.open(index);
  function.results = declareParameters(std::move(results));
  function.parameters = declareParameters(std::move(parameters));
  if (lexer_.at("{"))
    body(function);
  else
    lexer_.accept(";");
  scopes_.close();
  return index;
}

std::vector<Variable> Parser::parameterList() {
  std::vector<Variable> parameters;
  lexer_.accept(",");  // So that a patch can add ", .param ..." to any list, even an empty one.
  if (lexer_.at(")"))
    return parameters;
  do
    parameters.push_back(declarator(attributes(lexer_.peek().text)));
  while (lexer_.accept(","));
  return parameters;
}

std::vector<uint32_t> Parser::declareParameters(std::vector<Variable> parameters) {
  std::vector<uint32_t> indices;
  for (Variable& parameter : parameters) {
    const uint32_t index = indices.emplace_back(scopes_.declare(std::move(parameter)));
    if (module_.variables[index].space == Space::Register)
      module_.variables[index].reg = scopes_.registerOf(index);
  }
  return indices;
}

void Parser::tuning(Function& function) {
  const auto tunes = [](std::string_view word) {
    return word.starts_with(".max") || word.starts_with(".min") || word.starts_with(".req") ||
           word.starts_with(".abi_") || word.ends_with("cluster") || word.ends_with("clusters") ||
           word == ".noreturn" || word == ".pragma" || word == ".local_maxnreg";
  };
  while (lexer_.at(DotWord) && tunes(lexer_.peek().text)) {
    const std::string_view word = lexer_.take().text;
    Dim3 extent;
    if (word == ".pragma")
      lexer_.skipPast(";");
    else if (lexer_.at(Number))
      extent.x = lexer_.expectCount();
    if (lexer_.accept(","))
      extent.y = lexer_.expectCount();
    if (lexer_.accept(","))
      extent.z = lexer_.expectCount();
    if (word == ".reqntid")
      function.requiredBlock = extent;
    if (word == ".maxntid")
      function.largestBlock = extent;
    if (word == ".reqnctapercluster")
      function.requiredCluster = extent;
    function.tuning.push_back(lexer_.since(word));
  }
}

void Parser::body(Function& function) {
  const char* begin = lexer_.take().text.data() + 1;
  const size_t outermost = scopes_.depth();
  function.isDefined = true;
  location_ = {};
  reserve(function, begin);
  while (!lexer_.at("}") || scopes_.depth() > outermost)
    if (!lexer_.accept(";"))
      function.body.push_back(bodyStatement(function));
  function.bodyText = {begin, lexer_.take().text.data()};
}

/// Growing its lists would take a quarter of the time to parse a large function. A brace in a
/// comment spoils the estimate, but no text is read twice.
void Parser::reserve(Function& function, const char* body) {
  const std::string_view text = module_.text.view();
  size_t statements = 0, depth = 1;
  for (counted_ = std::max<size_t>(counted_, body - text.data());
       counted_ < text.size() && depth > 0; ++counted_) {
    statements += text[counted_] == ';';
    depth += (text[counted_] == '{') - (text[counted_] == '}');
  }
  constexpr size_t kUsualLeastLength = 16;
  function.instructions.reserve(std::min(statements, text.size() / kUsualLeastLength));
}

Statement Parser::bodyStatement(Function& function) {
  const Token first = lexer_.peek();
  if (lexer_.accept("{")) {
    if (scopes_.depth() > Lexer::kNestingLimit)
      lexer_.fail(fmt::format("scopes may nest at most {} deep", Lexer::kNestingLimit));
    scopes_.open(&function - module_.functions.data());
    return {Statement::Kind::Open, first.text};
  }
  if (lexer_.accept("}")) {
    scopes_.close();
    return {Statement::Kind::Close, first.text};
  }
  if (lexer_.at(DotWord)) {
    if (!directive())
      return declaration(first.text, false);
    return {Statement::Kind::Directive, lexer_.since(first.text)};
  }

  std::optional<Operand> guard;
  if (lexer_.accept("@"))
    guard = operands_.term();
  const Token word = lexer_.peek();
  lexer_.expect(Name, "an instruction, a label or '}'");
  if (!guard && lexer_.accept(":")) {
    const uint32_t index = label(word.text, function);
    return {Statement::Kind::Label, lexer_.since(first.text), index};
  }
  Instruction& added = function.instructions.emplace_back(instruction(word));
  added.guard = std::move(guard);
  added.text = lexer_.since(first.text);
  return {Statement::Kind::Instruction, added.text,
          static_cast<uint32_t>(function.instructions.size() - 1)};
}

uint32_t Parser::label(std::string_view name, const Function& function) {
  Label label{name, static_cast<uint32_t>(function.instructions.size())};
  if (lexer_.accept(".branchtargets") || lexer_.accept(".calltargets")) {
    label.targets = operands_.operands();
    lexer_.expect(";");
  } else if (lexer_.accept(".callprototype")) {
    lexer_.skipPast(";");
  }
  return scopes_.declareLabel(std::move(label));
}

Instruction Parser::instruction(const Token& opcode) {
  Instruction result{.opcode = opcode.text,
                     .line = opcode.line,
                     .source = location_,
                     .usedBytes = std::exchange(usedBytes_, ~uint32_t{0})};
  result.modifiers.reserve(4);
  while (lexer_.at(DotWord))
    result.modifiers.push_back(lexer_.take().text.substr(1));
  result.mnemonic = lexer_.since(opcode.text);
  if (!lexer_.at(";"))
    result.operands = operands_.operands(opcode.text == "call");
  for (Operand& operand : result.operands)
    if (operand.isElement && operand.is(Operand::Kind::Variable) && opcode.text != "mov" &&
        opcode.text != "cvta")
      operand = placeOf(operand);
  lexer_.expect(";");
  return result;
}

Statement Parser::declaration(std::string_view first, bool isExtern) {
  Variable common = attributes(first);
  common.isExtern = isExtern;
  Statement statement{.kind = Statement::Kind::Declaration,
                      .index = static_cast<uint32_t>(module_.variables.size()),
                      .count = 0};
  do {
    scopes_.declare(declarator(common));
    ++statement.count;
  } while (lexer_.accept(","));
  lexer_.expect(";");
  statement.text = lexer_.since(first);
  return statement;
}

Variable Parser::attributes(std::string_view first) {
  Variable variable{.alignment = 0};
  // What follows `.ptr` describes the memory pointed to.
  bool pointee = false;
  while (lexer_.at(DotWord)) {
    const std::string_view word = lexer_.take().text.substr(1);
    if (word == "align") {
      const uint64_t alignment = lexer_.expectCount();
      variable.alignment = pointee ? variable.alignment : alignment;
    } else if (word == "attribute") {
      lexer_.skipPast(")");
      lexer_.accept(")");
    } else if (word == "v2" || word == "v4" || word == "v8") {
      variable.vectorWidth = word[1] - '0';
    } else if (const std::optional<Type> type = typeNamed(word)) {
      variable.type = *type;
    } else if (const std::optional<Space> space = spaceNamed(word); space && !pointee) {
      variable.space = *space;
    }
    pointee |= word == "ptr";
  }
  if (variable.space == Space::Generic)
    lexer_.failExpecting("a directive, or a declaration with a state space");
  if (variable.alignment == 0)
    variable.alignment = std::max(1U, variable.type.bytes() * variable.vectorWidth);
  variable.attributes = lexer_.since(first);
  return variable;
}

Variable Parser::declarator(Variable variable) {
  variable.name = lexer_.expect(Name, "a name");
  if (lexer_.accept("<")) {
    const uint64_t count = lexer_.expectCount();
    if (count > UINT32_MAX)
      lexer_.fail(fmt::format("a declaration may name at most {} registers", UINT32_MAX));
    variable.family = count;
    lexer_.expect(">");
  }
  std::vector<uint64_t> dimensions = extents(variable);
  if (variable.type.kind == Type::Kind::Opaque && lexer_.accept("=")) {
    lexer_.skipPast("}");
  } else if (lexer_.accept("=")) {
    if (variable.vectorWidth > 1)
      dimensions.push_back(variable.vectorWidth);
    flatten(operands_.operand(), dimensions, variable.initialiser);
    if (variable.elements == 0)
      variable.elements = variable.initialiser.size() / variable.vectorWidth;
  }
  variable.text = lexer_.since(variable.name);
  return variable;
}

std::vector<uint64_t> Parser::extents(Variable& variable) {
  std::vector<uint64_t> dimensions;
  uint64_t stated = 1;  // The product of those that are not left open.
  while (lexer_.accept("[")) {
    const uint64_t extent = dimensions.emplace_back(lexer_.at("]") ? 0 : operands_.operand().bits);
    stated = llvm::SaturatingMultiply<uint64_t>(stated, std::max<uint64_t>(extent, 1));
    if (stated > kElementLimit || dimensions.size() > kMostDimensions)
      lexer_.fail(fmt::format("an array may have at most 2^40 elements and {} dimensions",
                              kMostDimensions));
    variable.elements *= extent;
    variable.isArray = true;
    lexer_.expect("]");
  }
  return dimensions;
}

void Parser::flatten(Operand value, std::span<const uint64_t> dimensions,
                     std::vector<Operand>& flat) {
  if (!value.is(Operand::Kind::Vector)) {
    flat.push_back(std::move(value));
    return;
  }
  const auto inner = dimensions.subspan(dimensions.empty() ? 0 : 1);
  uint64_t stride = 1;
  for (const uint64_t extent : inner)
    stride *= extent;
  for (Operand& part : value.parts) {
    const size_t start = flat.size();
    const bool isRow = part.is(Operand::Kind::Vector);
    flatten(std::move(part), inner, flat);
    if (!isRow || flat.size() - start >= stride)
      continue;
    padding_ += start + stride - flat.size();
    if (padding_ > kPaddingLimit)
      lexer_.fail(fmt::format("initialisers may leave gaps of at most {} values", kPaddingLimit));
    flat.resize(start + stride, {.kind = Operand::Kind::Integer});
  }
}

}  // namespace

Module parse(Blob text, std::string_view fileName) {
  Module module{.text = std::move(text)};
  Parser(module, fileName).parseModule();
  return module;
}

}  // namespace gpu_reduce::ptx
