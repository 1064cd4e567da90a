#include "script/syntax/parser.h"

namespace penstock::script {

bool Parser::accept(std::string_view symbol) {
  if (!peek().is(symbol)) return false;
  ++next_;
  return true;
}

void Parser::expect(std::string_view symbol) {
  if (!accept(symbol)) unexpected(cite(symbol));
}

std::string Parser::expect_name() {
  if (peek().type != Token::Type::kName) unexpected("a name");
  return std::string(take().text);
}

void Parser::unexpected(std::string_view wanted) {
  m_.at = peek().at;
  fail("expected {}, found {}", wanted,
       peek().type == Token::Type::kEnd ? "the end" : cite(peek().text));
}

void Parser::limit_nesting(int depth) {
  if (depth <= kMaxNesting) return;
  m_.at = peek().at;
  fail("the script nests more than {} levels deep", kMaxNesting);
}

void Parser::add(Syntax& parent, Syntax part) {
  parent.height = std::max(parent.height, part.height + 1);
  limit_nesting(parent.height);
  parent.parts.push_back(std::move(part));
}

Syntax Parser::script() {
  Syntax all = start(Form::kSequence);
  while (peek().type != Token::Type::kEnd) {
    if (!accept(";")) add(all, statement());
  }
  return all;
}

bool Parser::at_statement_keyword() const {
  for (const char* word : {"var", "let", "const", "if", "for", "while", "do", "return", "break",
                           "continue", "throw", "try", ";"}) {
    if (peek().is(word)) return true;
  }
  return peek().is("function") && peek(1).type == Token::Type::kName;
}

Syntax Parser::statement() {
  const Nesting nesting(*this);
  if (peek().is("switch")) return switch_statement();
  if (!at_statement_keyword()) {
    block_may_open_at_ = next_;
    Syntax value = expression();
    return value.is(Form::kBlock) || value.is(Form::kLambda) ? std::move(value)
                                                             : end_statement(std::move(value));
  }
  if (peek().is("if")) return if_statement();
  if (peek().is("for")) return for_statement();
  if (peek().is("while") || peek().is("do")) return while_statement();
  if (peek().is("try")) return try_statement();
  if (peek().is("function")) return lambda();
  if (peek().is("var") || peek().is("let") || peek().is("const")) {
    Syntax declared = declarations();
    accept(";");
    return declared;
  }
  Syntax jump = start(Form::kBlock);
  const Token& word = take();
  if (word.is(";")) return jump;
  if (word.is("break") || word.is("continue")) {
    jump.form = word.is("break") ? Form::kBreak : Form::kContinue;
    accept(";");
    return jump;
  }
  jump.form = word.is("throw") ? Form::kThrow : Form::kReturn;
  const bool bare = peek().is("}") || peek().type == Token::Type::kEnd || at_statement_keyword();
  add(jump, bare ? Syntax() : expression());
  return end_statement(std::move(jump));
}

// A line break ends a statement, and so does anything that cannot start an expression.
Syntax Parser::end_statement(Syntax statement) {
  if (accept(";") || peek().starts_line || peek().type == Token::Type::kEnd ||
      at_statement_keyword())
    return statement;
  for (const char* word : {"}", "else", "case", "default"}) {
    if (peek().is(word)) return statement;
  }
  unexpected("';' or a new line");
}

Syntax Parser::block() {
  Syntax all = start(Form::kBlock);
  expect("{");
  return finish_block(std::move(all));
}

Syntax Parser::finish_block(Syntax block) {
  while (!accept("}")) {
    if (peek().type == Token::Type::kEnd) unexpected("'}'");
    if (!accept(";")) add(block, statement());
  }
  return block;
}

Syntax Parser::body() {
  if (peek().is("{")) return block();
  if (peek().is("let") || peek().is("const")) unexpected("a statement or a block");
  Syntax scope = start(Form::kBlock);
  add(scope, statement());
  return scope;
}

Syntax Parser::parenthesized() {
  expect("(");
  Syntax inner = expression();
  expect(")");
  return inner;
}

// A name, or a declaration without a value.
Syntax Parser::variable() {
  Syntax named = start(Form::kDeclare);
  if (accept("let")) {
    named.binding = Syntax::Binding::kLet;
  } else if (accept("const")) {
    named.binding = Syntax::Binding::kConst;
  } else if (!accept("var")) {
    named.form = Form::kName;
  }
  named.at = peek().at;
  named.name = expect_name();
  return named;
}

Syntax Parser::declarations() {
  Syntax all = start(Form::kSequence);
  for (Syntax one = variable();;) {
    const Syntax::Binding binding = one.binding;
    if (binding == Syntax::Binding::kConst && !peek().is("=")) unexpected("'='");
    if (accept("=")) add(one, expression());
    add(all, std::move(one));
    if (!accept(",")) return all;
    one = {.form = Form::kDeclare, .at = peek().at, .binding = binding, .name = expect_name()};
  }
}

Syntax Parser::if_statement() {
  Syntax choice = start(Form::kIf);
  while (accept("if")) {
    add(choice, parenthesized());
    add(choice, body());
    if (!accept("else")) return choice;
  }
  add(choice, body());
  return choice;
}

Syntax Parser::for_statement() {
  Syntax loop = start(Form::kLoop);
  expect("for");
  expect("(");
  const bool declares = peek().is("var") || peek().is("let") || peek().is("const");
  if (peek(declares ? 2 : 1).is(":")) {
    loop.form = Form::kForEach;
    add(loop, variable());
    expect(":");
    add(loop, expression());
  } else {
    add(loop, declares ? declarations() : peek().is(";") ? Syntax() : expression());
    expect(";");
    add(loop, peek().is(";") ? Syntax() : expression());
    expect(";");
    add(loop, peek().is(")") ? Syntax() : expression());
  }
  expect(")");
  add(loop, body());
  return loop;
}

Syntax Parser::while_statement() {
  Syntax loop = start(Form::kLoop);
  loop.flag = accept("do");
  Syntax repeated = loop.flag ? body() : Syntax();
  expect("while");
  add(loop, {});
  add(loop, parenthesized());
  add(loop, {});
  add(loop, loop.flag ? std::move(repeated) : body());
  return loop;
}

Syntax Parser::switch_statement() {
  Syntax choice = start(Form::kSwitch);
  expect("switch");
  add(choice, parenthesized());
  expect("{");
  while (!accept("}")) {
    Syntax branch = start(Form::kCase);
    add(branch, {});
    if (!accept("default")) {
      expect("case");
      do {
        if (peek(peek().is("-") || peek().is("+") ? 1 : 0).type != Token::Type::kLiteral)
          unexpected("a literal");
        add(branch, unary());
      } while (accept(","));
    }
    choice.flag = accept(":");
    Syntax steps = start(Form::kBlock);
    if (choice.flag) {
      while (!peek().is("case") && !peek().is("default") && !peek().is("}")) {
        add(steps, peek().is("{") ? block() : statement());
      }
    } else {
      expect("->");
      add(steps, peek().is("{") ? block() : expression());
      accept(";");
    }
    branch.height = std::max(branch.height, steps.height + 1);
    branch.parts[0] = std::move(steps);
    add(choice, std::move(branch));
  }
  return choice;
}

Syntax Parser::try_statement() {
  Syntax attempt = start(Form::kTry);
  expect("try");
  add(attempt, block());
  const bool catches = accept("catch");
  if (catches) expect("(");
  add(attempt, catches ? variable() : Syntax());
  if (catches) expect(")");
  add(attempt, catches ? block() : Syntax());
  add(attempt, accept("finally") ? block() : Syntax());
  return attempt;
}

}  // namespace penstock::script
