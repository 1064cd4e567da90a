#include <array>

#include "script/syntax/parser.h"

namespace penstock::script {
namespace {

using enum Operator;
using Type = Token::Type;

struct Spelling {
  std::string_view symbol;
  Operator op;
  int level = 0;
};

constexpr int kEqualityLevel = 6;
constexpr int kRelationLevel = 7;

constexpr std::array<Spelling, 38> kBinary{{{"||", kOr, 1},
                                            {"or", kOr, 1},
                                            {"&&", kAnd, 2},
                                            {"and", kAnd, 2},
                                            {"|", kBitOr, 3},
                                            {"^", kBitXor, 4},
                                            {"&", kBitAnd, 5},
                                            {"==", kEqual, 6},
                                            {"eq", kEqual, 6},
                                            {"!=", kNotEqual, 6},
                                            {"ne", kNotEqual, 6},
                                            {"===", kSame, 6},
                                            {"!==", kNotSame, 6},
                                            {"..", kThrough, 6},
                                            {"<", kLess, 7},
                                            {"lt", kLess, 7},
                                            {"<=", kLessOrEqual, 7},
                                            {"le", kLessOrEqual, 7},
                                            {">", kGreater, 7},
                                            {"gt", kGreater, 7},
                                            {">=", kGreaterOrEqual, 7},
                                            {"ge", kGreaterOrEqual, 7},
                                            {"=~", kMatches, 7},
                                            {"!~", kNotMatches, 7},
                                            {"=^", kStartsWith, 7},
                                            {"!^", kNotStartsWith, 7},
                                            {"=$", kEndsWith, 7},
                                            {"!$", kNotEndsWith, 7},
                                            {"<<", kShiftLeft, 8},
                                            {">>", kShiftRight, 8},
                                            {">>>", kShiftRightUnsigned, 8},
                                            {"+", kAdd, 9},
                                            {"-", kSubtract, 9},
                                            {"*", kMultiply, 10},
                                            {"/", kDivide, 10},
                                            {"div", kDivide, 10},
                                            {"%", kModulo, 10},
                                            {"mod", kModulo, 10}}};
constexpr std::array<Spelling, 12> kAssignments{{{"=", kNone},
                                                 {"+=", kAdd},
                                                 {"-=", kSubtract},
                                                 {"*=", kMultiply},
                                                 {"/=", kDivide},
                                                 {"%=", kModulo},
                                                 {"&=", kBitAnd},
                                                 {"|=", kBitOr},
                                                 {"^=", kBitXor},
                                                 {"<<=", kShiftLeft},
                                                 {">>=", kShiftRight},
                                                 {">>>=", kShiftRightUnsigned}}};
constexpr std::array<Spelling, 7> kPrefixes{{{"-", kNegate},
                                             {"+", kPositive},
                                             {"~", kComplement},
                                             {"!", kNot},
                                             {"not", kNot},
                                             {"empty", kEmpty},
                                             {"size", kSize}}};
constexpr std::array<Spelling, 2> kCounting{{{"++", kIncrement}, {"--", kDecrement}}};

const Spelling* find(std::span<const Spelling> table, const Token& token) {
  for (const Spelling& spelling : table) {
    if (token.is(spelling.symbol)) return &spelling;
  }
  return nullptr;
}

Syntax literal(Value value, uint32_t at) {
  return {.form = Syntax::Form::kLiteral, .at = at, .value = value};
}

// The end of the ${...} whose content starts at `from`.
size_t find_closing_brace(std::string_view text, size_t from) {
  int open = 1;
  char quote = 0;
  for (size_t at = from; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') {
      ++at;
    } else if (quote != 0 || c == '\'' || c == '"') {
      quote = quote == 0 ? c : c == quote ? '\0' : quote;
    } else if ((open += c == '{' ? 1 : c == '}' ? -1 : 0) == 0) {
      return at;
    }
  }
  fail("a ${{ in this template is not closed");
}

}  // namespace

Syntax Parser::expression() {
  const Nesting nesting(*this);
  Syntax left = conditional();
  const Spelling* assignment = find(kAssignments, peek());
  if (assignment == nullptr) return left;
  Syntax assign{.form = Form::kAssign, .at = take().at, .op = assignment->op};
  add(assign, std::move(left));
  add(assign, expression());
  return assign;
}

Syntax Parser::conditional() {
  Syntax first = binary(1);
  const Form form = peek().is("?")    ? Form::kTernary
                    : peek().is("?:") ? Form::kElvis
                                      : Form::kCoalesce;
  if (form == Form::kCoalesce && !peek().is("??")) return first;
  Syntax choice{.form = form, .at = take().at};
  add(choice, std::move(first));
  add(choice, expression());
  if (form == Form::kTernary) {
    expect(":");
    add(choice, expression());
  }
  return choice;
}

Syntax Parser::binary(int least_level) {
  Syntax left = unary();
  int last_level = 0;
  while (!left.is(Form::kBlock)) {
    const Spelling* next = find(kBinary, peek());
    if (next == nullptr || next->level < least_level) break;
    const bool repeats = std::exchange(last_level, next->level) == next->level;
    if (repeats && (next->level == kEqualityLevel || next->level == kRelationLevel)) {
      unexpected("parentheses around the first comparison");
    }
    const bool logical = next->op == kAnd || next->op == kOr;
    const uint32_t at = take().at;
    if (!logical || !repeats) {
      Syntax joined{.form = logical ? Form::kLogical : Form::kBinary, .at = at, .op = next->op};
      add(joined, std::move(left));
      left = std::move(joined);
    }
    add(left, binary(next->level + 1));
  }
  return left;
}

Syntax Parser::unary() {
  const Spelling* counting = find(kCounting, peek());
  const Spelling* prefix = counting != nullptr ? counting : find(kPrefixes, peek());
  if (prefix == nullptr) return postfix();
  const Nesting nesting(*this);
  Syntax applied{.form = counting != nullptr ? Form::kAssign : Form::kUnary,
                 .at = take().at,
                 .op = prefix->op};
  add(applied, unary());
  return applied;
}

Syntax Parser::postfix() {
  const bool callable = peek().is("(");
  Syntax value = primary();
  while (!value.is(Form::kBlock)) {
    Syntax access = start(Form::kProperty);
    access.flag = peek().is("?.") || peek().is("?[");
    const bool invokes =
        peek().is("(") && (callable || value.is(Form::kIndex) || value.is(Form::kMethod));
    if (!access.flag && !peek().is(".") && !peek().is("[") && !invokes) break;
    add(access, std::move(value));
    if (invokes) {
      access.form = Form::kInvoke;
      arguments(access);
    } else if (accept("[") || accept("?[")) {
      access.form = Form::kIndex;
      add(access, expression());
      expect("]");
    } else {
      take();
      access.at = peek().at;
      if (peek().type == Type::kTemplate || peek().value.is(Kind::kText)) {
        add(access, primary());
      } else if (access.name = expect_name(); peek().is("(")) {
        access.form = Form::kMethod;
        arguments(access);
      } else {
        const auto index = parse_integer<int32_t>(access.name);
        add(access, literal(index ? Value::of(*index) : m_.text(access.name), access.at));
      }
    }
    value = std::move(access);
  }
  const Spelling* counting = find(kCounting, peek());
  if (counting == nullptr) return value;
  Syntax counted{.form = Form::kAssign, .at = take().at, .op = counting->op, .flag = true};
  add(counted, std::move(value));
  return counted;
}

void Parser::arguments(Syntax& call) {
  expect("(");
  if (accept(")")) return;
  do {
    add(call, expression());
  } while (accept(","));
  expect(")");
}

Syntax Parser::primary() {
  if (at_lambda()) return lambda();
  if (peek().type == Type::kName) return named();
  if (peek().type == Type::kTemplate) return template_string(take());
  if (peek().type == Type::kLiteral) {
    const Token& token = take();
    return literal(token.value, token.at);
  }
  if (peek().is("(")) return parenthesized();
  if (peek().is("[")) return array();
  if (peek().is("{")) return braces();
  if (peek().is("switch")) return switch_statement();
  unexpected("a value");
}

Syntax Parser::named() {
  Syntax value = start(Form::kName);
  value.name = expect_name();
  // In `a ? b : f(x)` the colon belongs to the ternary. Classes start with a capital, and other
  // names count as one only if they touch the colon on both sides.
  const bool qualified = peek().is(":") && peek(1).type == Type::kName && peek(2).is("(");
  const bool touching = peek(1).at == value.at + value.name.size() + 1;
  if (qualified && is_upper(value.name[0]) &&
      (touching || value.name.find_first_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos)) {
    take();
    value.name += ":" + expect_name();
  }
  if (peek().is("(")) {
    value.form = Form::kFunction;
    arguments(value);
  }
  return value;
}

Syntax Parser::braces() {
  const bool may_be_block = next_ == block_may_open_at_;
  Syntax all = start(Form::kSet);
  expect("{");
  if (accept(":")) {
    all.form = Form::kMap;
  } else if (may_be_block && at_statement_keyword()) {
    all.form = Form::kBlock;
    return finish_block(std::move(all));
  }
  while (!accept("}")) {
    if (!all.parts.empty() && accept("...")) {
      all.flag = true;
      expect("}");
      break;
    }
    Syntax item = expression();
    if (all.parts.empty() && peek().is(":")) all.form = Form::kMap;
    if (all.parts.empty() && may_be_block && all.is(Form::kSet) && !peek().is(",") &&
        !peek().is("}")) {
      all.form = Form::kBlock;
      add(all, end_statement(std::move(item)));
      return finish_block(std::move(all));
    }
    add(all, std::move(item));
    if (all.is(Form::kMap)) {
      expect(":");
      add(all, expression());
    }
    if (!peek().is("}")) expect(",");
  }
  return all;
}

Syntax Parser::array() {
  Syntax all = start(Form::kArray);
  expect("[");
  if (peek().is(",") && peek(1).is("...")) take();
  while (!accept("]")) {
    all.flag = accept("...");
    if (!all.flag) add(all, expression());
    if (!peek().is("]")) expect(all.flag ? "]" : ",");
  }
  return all;
}

Syntax Parser::template_string(const Token& token) {
  const Nesting nesting(*this);
  Syntax all{.form = Form::kTemplate, .at = token.at};
  const std::string_view text = unescape(m_, token.text, '`').text();
  std::string plain;
  const auto flush = [&] {
    if (!plain.empty()) add(all, literal(m_.text(std::exchange(plain, {})), token.at));
  };
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("${") || rest.starts_with("#{")) {
      flush();
      m_.at = token.at;
      const size_t end = find_closing_brace(text, at + 2);
      add(all, Parser(m_, text.substr(at + 2, end - at - 2), token.at + at + 3, depth_).script());
      at = end;
    } else {
      plain += rest.starts_with("\\$") || rest.starts_with("\\#") ? text[++at] : text[at];
    }
  }
  flush();
  return all;
}

bool Parser::at_lambda() const {
  if (peek().is("function")) return true;
  size_t ahead = 0;
  if (peek().is("(")) {
    const auto in_parameters = [](const Token& token) {
      return token.type == Type::kName || token.is(",") || token.is("var") || token.is("let") ||
             token.is("const");
    };
    while (in_parameters(peek(++ahead))) continue;
    if (!peek(ahead).is(")")) return false;
  } else if (peek().type != Type::kName) {
    return false;
  }
  return peek(ahead + 1).is("->") || peek(ahead + 1).is("=>");
}

Syntax Parser::lambda() {
  Syntax function = start(Form::kLambda);
  const bool keyword = accept("function");
  const std::string name = keyword && !peek().is("(") ? expect_name() : "";
  const auto add_parameter = [&] {
    Syntax parameter = variable();
    parameter.form = Form::kDeclare;
    add(function, std::move(parameter));
  };
  if (!keyword && !peek().is("(")) {
    add_parameter();
  } else {
    for (expect("("); !accept(")"); add_parameter()) {
      if (!function.parts.empty()) expect(",");
    }
  }
  if (!keyword) take();
  const bool is_collection =
      peek(1).is(":") ||
      (peek(1).type != Type::kSymbol && (peek(2).is(",") || (peek(2).is(":") && !peek(4).is("("))));
  add(function, peek().is("{") && !is_collection ? block() : expression());
  if (name.empty()) return function;
  Syntax declared{.form = Form::kDeclare, .at = function.at, .name = name};
  add(declared, std::move(function));
  return declared;
}

}  // namespace penstock::script
