// A deliberately faulty compiler from PTX to PTX, whose fault is a random peephole.
//
//   peephole draw IN SEED LENGTH    prints a fault that fits IN, and the size that it needs
//   peephole FAULT IN OUT           compiles with that fault, unless MENDED is set
//
// A fault reads "loop: add.s32 % #odd; mul.hi.s32 ^ _: sign". In the given place, wherever a chain
// of instructions has these mnemonics and inputs, the last of them is damaged in the given way.
#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <random>
#include <span>

#include "languages/ptx/dataflow.h"
#include "languages/ptx/parser.h"
#include "support/error.h"
#include "support/files.h"

namespace gpu_reduce::ptx {
namespace {

struct Site {
  const Dataflow* code;
  uint32_t index;

  const Instruction* operator->() const { return &code->function().instructions[index]; }
  const Effects& effects() const { return code->effects(index); }
  const Register& result() const { return code->function().registers[effects().writes[0]]; }
};

/// An operand, a guard or the carry flag.
struct Input {
  std::optional<uint64_t> constant;
  std::optional<Site> definition;  ///< If there is only one.
  bool isRegister = false, isPredicate = false;
};

std::vector<Input> inputsOf(Site site) {
  const Function& function = site.code->function();
  const auto fromRegister = [&](uint32_t reg) {
    const std::vector<uint32_t> definitions = site.code->definitions(reg, site.index);
    Input input{.isRegister = true};
    input.isPredicate = reg == carryFlag(function) || function.registers[reg].type.isPredicate();
    if (definitions.size() == 1)
      input.definition = Site{site.code, definitions[0]};
    return input;
  };
  std::vector<Input> inputs;
  for (const Operand& operand : llvm::drop_begin(site->operands, site.effects().hasResult ? 1 : 0))
    inputs.push_back(operand.is(Operand::Kind::Register) ? fromRegister(operand.index)
                     : operand.isConstant()              ? Input{.constant = operand.bits}
                                                         : Input{});
  if (site->guard)
    inputs.push_back(fromRegister(site->guard->index));
  if (llvm::is_contained(site.effects().reads, carryFlag(function)))
    inputs.push_back(fromRegister(carryFlag(function)));
  return inputs;
}

/// A real compiler folds constants first, and then its peepholes find nothing.
bool isUnknown(const Input& input) {
  const std::optional<Site>& from = input.definition;
  return input.isRegister &&
         !(from && (*from)->opcode == "mov" && (*from)->operands[1].isConstant());
}

/// Stands for an input that the previous instruction of the chain defines.
constexpr std::string_view kLink = "^";

struct Condition {
  std::string_view name;
  bool (*holds)(const Input&);
};

constexpr Condition kConditions[] = {
    {"_", [](const Input&) { return true; }},
    {"%", isUnknown},
    {"#", [](const Input& input) { return input.constant.has_value(); }},
    {"#odd", [](const Input& input) { return input.constant.value_or(0) % 2 == 1; }},
    {"#large", [](const Input& input) { return input.constant.value_or(0) % (1 << 30) > 255; }},
    {"#power", [](const Input& input) { return std::has_single_bit(input.constant.value_or(0)); }},
};

struct Place {
  std::string_view name;
  bool (*holds)(Site);
  unsigned instructions, forEachValue;  ///< What it takes to make such a place.
};

bool isInLoop(Site site) {
  const uint32_t block = site.code->flow().blockOf(site.index);
  return site.code->flow().leadingTo(block)[block];
}

constexpr Place kPlaces[] = {
    {"anywhere", [](Site) { return true; }, 0, 0},
    {"loop", isInLoop, 4, 0},
    {"callee", [](Site site) { return !site.code->function().isKernel; }, 4, 2},
};

/// The instruction, and then an operation on its result under the same guard.
std::string followedBy(Site site, std::string_view opcode, int constant) {
  const Register& result = site.result();
  return fmt::format("{0} {1}{2}.{3} {4}, {4}, {5};", site->text,
                     std::string_view(site->text.data(), site->mnemonic.data()), opcode,
                     result.type.isPredicate() ? "pred" : fmt::format("b{}", result.type.bits),
                     result.name, constant);
}

std::string flip(Site site) {
  if (site->opcode != "bra")
    return followedBy(site, "xor", 1);
  const std::string_view text = site->text;
  return site->guard->negated ? fmt::format("@{}", text.substr(2))
                              : fmt::format("@!{}", text.substr(1));
}

std::string loseBit(Site site) {
  return site->opcode == "bra" ? std::string(site->text) : followedBy(site, "and", ~2);
}

std::string loseSign(Site site) {
  std::string text(site->text);
  const size_t at = site->mnemonic.rfind('.') + 1;
  if (site->mnemonic[at] == 's' && site->opcode != "abs" && site->opcode != "neg" &&
      !site->has("sat"))
    text[site->mnemonic.data() - site->text.data() + at] = 'u';
  return text;
}

std::string swapInputs(Site site) {
  const std::vector<Operand>& operands = site->operands;
  if (operands.size() < 3 || site->opcode.starts_with("sh") || site->opcode == "bfe")
    return std::string(site->text);
  const std::string_view first = operands[1].text, second = operands[2].text;
  return fmt::format("{}{}, {}{}", std::string_view(site->text.begin(), first.begin()), second,
                     first, std::string_view(second.end(), site->text.end()));
}

struct Damage {
  std::string_view name;
  std::string (*apply)(Site);
};

/// All but the first show only for some values.
constexpr Damage kDamages[] = {
    {"flip", flip}, {"bit", loseBit}, {"sign", loseSign}, {"swap", swapInputs}};

template <typename Row, size_t N>
const Row& named(const Row (&table)[N], std::string_view name) {
  const Row* row = std::ranges::find(table, name, &Row::name);
  if (row == std::end(table))
    throw Error("'{}' has no meaning in a fault", name);
  return *row;
}

bool mayBeInChain(Site site) {
  const Role role = site.effects().role;
  if (role == Role::Branch)
    return site->guard.has_value();
  return role <= Role::Load && site.effects().hasResult && site->space() != Space::Param &&
         site->opcode != "mov" && site->opcode != "cvta" &&
         site->operands[0].is(Operand::Kind::Register);
}

/// Whether the chain ends at this site.
bool matches(llvm::ArrayRef<llvm::StringRef> chain, Site site) {
  const auto [mnemonic, rest] = chain.back().trim().split(' ');
  if (mnemonic != llvm::StringRef(site->mnemonic) || !mayBeInChain(site))
    return false;
  const auto holds = [&](llvm::StringRef name, const Input& input) {
    if (std::string_view(name) != kLink)
      return named(kConditions, name).holds(input);
    return chain.size() > 1 && input.definition && matches(chain.drop_back(), *input.definition);
  };
  return llvm::equal(llvm::to_vector(llvm::split(rest, ' ')), inputsOf(site), holds);
}

std::string compile(const Module& module, const std::vector<Site>& sites, llvm::StringRef fault) {
  const auto parts = llvm::to_vector(llvm::split(fault, ": "));
  if (parts.size() != 3)
    throw Error("a fault reads 'PLACE: CHAIN: DAMAGE'");
  const Place& place = named(kPlaces, parts[0]);
  const auto chain = llvm::to_vector(llvm::split(parts[1], ';'));
  const Damage& damage = named(kDamages, parts[2]);

  std::string text(module.text.view());
  for (const Site site : llvm::reverse(sites))
    if (matches(chain, site) && place.holds(site))
      text.replace(module.offsetOf(site->text), site->text.size(), damage.apply(site));
  return text;
}

/// Describes a chain that the module has, and counts the instructions of a plain kernel that shows
/// its fault: the chain, a parameter for each unknown input, a pointer, a store and `ret`.
class Drawing {
  template <typename Items, typename Suits>
  auto pick(const Items& items, Suits suits) {
    const auto suitable = llvm::to_vector<8>(llvm::make_filter_range(items, suits));
    return suitable.empty() ? std::nullopt : std::optional(suitable[random_() % suitable.size()]);
  }

 public:
  explicit Drawing(uint64_t seed) : random_(seed) {}

  std::string draw(const std::vector<Site>& sites, unsigned length) {
    if (sites.empty())
      throw Error("there is no instruction to damage");
    const Site last = sites[random_() % sites.size()];
    const auto isThere = [&](const Place& place) { return place.holds(last); };
    const auto changes = [&](const Damage& damage) { return damage.apply(last) != last->text; };
    const Place place = *pick(kPlaces, isThere);
    const Damage damage = *pick(kDamages, changes);
    const std::string chain = describe(last, length);
    if (last->opcode == "bra" || last.result().type.isPredicate())
      ++instructions_;
    return fmt::format("{}: {}: {}\n{}\n", place.name, chain, damage.name,
                       instructions_ + place.instructions + values_ * (1 + place.forEachValue));
  }

 private:
  std::string describe(Site site, unsigned length) {
    // A load needs an address, and something to have been stored there.
    instructions_ += site.effects().role == Role::Load ? 4 : 1;
    const std::vector<Input> inputs = inputsOf(site);
    const auto link = pick(llvm::make_pointer_range(inputs), [&](const Input* input) {
      return length > 1 && input->definition && mayBeInChain(*input->definition);
    });
    std::string earlier, text(site->mnemonic);
    for (const Input& input : inputs) {
      if (&input == link) {
        earlier = describe(*input.definition, length - 1) + "; ";
        text += fmt::format(" {}", kLink);
        continue;
      }
      const auto holds = [&](const Condition& condition) { return condition.holds(input); };
      text += fmt::format(" {}", pick(kConditions, holds)->name);
      values_ += input.isRegister ? 1 : 0;
      instructions_ += input.isPredicate ? 1 : 0;
    }
    return earlier + text;
  }

  std::mt19937_64 random_;
  unsigned instructions_ = 3, values_ = 0;
};

void run(std::span<const char* const> words) {
  const bool draws = words.size() == 4 && std::string_view(words[0]) == "draw";
  if (!draws && words.size() != 3)
    throw Error("usage: peephole draw IN SEED LENGTH, or peephole FAULT IN OUT");
  const Module module = parse(Blob(readFile(words[1])));
  std::vector<Dataflow> functions;
  for (const Function& function : module.functions)
    if (function.isDefined)
      functions.emplace_back(function);
  std::vector<Site> sites;
  for (const Dataflow& code : functions)
    for (uint32_t i = 0; i < code.function().instructions.size(); ++i)
      if (mayBeInChain({&code, i}))
        sites.push_back({&code, i});
  std::ranges::sort(sites, {}, [](Site site) { return site->text.data(); });

  if (draws)
    fmt::print("{}", Drawing(std::stoull(words[2])).draw(sites, std::stoul(words[3])));
  else if (std::getenv("MENDED"))
    writeFile(words[2], readFile(words[1]));
  else
    writeFile(words[2], compile(module, sites, words[0]));
}

}  // namespace
}  // namespace gpu_reduce::ptx

int main(int argc, char** argv) try {
  gpu_reduce::ptx::run(std::span(argv, argc).subspan(1));
} catch (const std::exception& error) {
  std::fprintf(stderr, "peephole: %s\n", error.what());
  return 2;
}
