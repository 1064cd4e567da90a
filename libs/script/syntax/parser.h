#pragma once

#include <optional>

#include "script/syntax/lexer.h"
#include "script/syntax/syntax.h"

namespace penstock::script {

constexpr int kMaxNesting = 500;

// Recursive descent with no backtracking, so time is linear in the script. Literals are made on
// the Machine, whose `at` is the place of a failure. Statements are in parse_statements.cc and
// expressions in parse_expressions.cc.
class Parser {
 public:
  Parser(Machine& m, std::string_view source, uint32_t offset = 0, int depth = 0)
      : m_(m), tokens_(tokenize(m, source, offset)), depth_(depth) {}

  Syntax script();

 private:
  using Form = Syntax::Form;

  class Nesting {
   public:
    explicit Nesting(Parser& parser) : parser_(parser) { parser.limit_nesting(++parser.depth_); }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  const Token& take() { return tokens_[std::min(next_++, tokens_.size() - 1)]; }
  bool accept(std::string_view symbol);
  void expect(std::string_view symbol);
  std::string expect_name();
  [[noreturn]] void unexpected(std::string_view wanted);
  void limit_nesting(int depth);
  Syntax start(Form form) const { return {.form = form, .at = peek().at}; }
  void add(Syntax& parent, Syntax part);

  bool at_statement_keyword() const;
  Syntax statement();
  Syntax end_statement(Syntax statement);
  Syntax block();
  Syntax finish_block(Syntax block);
  Syntax body();
  Syntax parenthesized();
  Syntax declarations();
  Syntax variable();
  Syntax if_statement();
  Syntax for_statement();
  Syntax while_statement();
  Syntax switch_statement();
  Syntax try_statement();

  Syntax expression();
  Syntax conditional();
  Syntax binary(int least_level);
  Syntax unary();
  Syntax postfix();
  Syntax primary();
  Syntax named();
  Syntax braces();
  Syntax array();
  Syntax template_string(const Token& token);
  bool at_lambda() const;
  Syntax lambda();
  void arguments(Syntax& call);

  Machine& m_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_;
  size_t block_may_open_at_ = SIZE_MAX;  // The token where a '{' need not start a set or a map.
};

}  // namespace penstock::script
