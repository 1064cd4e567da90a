#include "script/regex/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/result.h"
#include "script/values/strings.h"

namespace penstock::script {
namespace {

// PCRE2 limits the backtracking at each starting place, not the number of places. In texts longer
// than this it calls back at each one, so that the time can be charged.
constexpr size_t kWatchedFromBytes = 512;
constexpr uint32_t kFreeBacktracks = 4'000;
constexpr size_t kStackBytes = 16 << 20;

using Code = std::unique_ptr<pcre2_code, FreeWith<pcre2_code_free>>;

std::string error_text(int error) {
  std::array<PCRE2_UCHAR, 200> text{};
  pcre2_get_error_message(error, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

Code build(const std::string& pattern) {
  const std::unique_ptr<pcre2_compile_context, FreeWith<pcre2_compile_context_free>> context(
      pcre2_compile_context_create(nullptr));
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
  int error = 0;
  size_t offset = 0;
  Code code(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(), PCRE2_UTF,
                          &error, &offset, context.get()));
  if (code) error = pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);
  if (error != 0) fail("{}", error_text(error));
  return code;
}

pcre2_jit_stack* thread_stack(void* /*unused*/) {
  thread_local const std::unique_ptr<pcre2_jit_stack, FreeWith<pcre2_jit_stack_free>> stack(
      pcre2_jit_stack_create(32 << 10, kStackBytes, nullptr));
  return stack.get();
}

int charge_time(pcre2_callout_block* /*unused*/, void* machine) {
  return static_cast<Machine*>(machine)->spend_time() ? 0 : PCRE2_ERROR_CALLOUT;
}

}  // namespace

struct Regex::Engine {
  std::array<Code, 4> codes;  // By Anchor; the last is kNone with the callback.
  std::unique_ptr<pcre2_match_data, FreeWith<pcre2_match_data_free>> match;
  std::unique_ptr<pcre2_match_context, FreeWith<pcre2_match_context_free>> context{
      pcre2_match_context_create(nullptr)};
};

Regex::Regex(Translation translation)
    : translation_(std::move(translation)), engine_(std::make_unique<Engine>()) {
  engine_->codes[0] = build(translation_.pattern);
  engine_->match.reset(pcre2_match_data_create_from_pattern(engine_->codes[0].get(), nullptr));
  bounds_ = pcre2_get_ovector_pointer(engine_->match.get());
  if (pcre2_get_ovector_count(engine_->match.get()) != translation_.groups + 1U) {
    fail("a look-behind that captures needs one fixed length; write (?: for (");
  }
  pcre2_jit_stack_assign(engine_->context.get(), thread_stack, nullptr);
  pcre2_set_match_limit(engine_->context.get(), kFreeBacktracks);
}

Regex::~Regex() = default;

std::shared_ptr<Regex> Regex::compile(Machine& m, std::string_view pattern) {
  m.spend_on_compiling(pattern);
  try {
    auto regex = std::make_shared<Regex>(translate_regex(m, pattern));
    pcre2_set_callout(regex->engine_->context.get(), charge_time, &m);
    return regex;
  } catch (Failure& failure) {
    failure.message = fmt::format("in the regex {}: {}", cite(pattern), failure.message);
    throw;
  }
}

bool Regex::find(Machine& m, Value text, size_t from) {
  const std::string_view bytes = text.text();
  if (from > bytes.size()) return false;
  if (translation_.members && !translation_.literal && text.ascii()) {
    const auto& members = *translation_.members;
    while (from < bytes.size() && !members[bytes[from]]) ++from;
    if (from == bytes.size()) return false;
    bounds_[0] = from++;
    while (translation_.repeats && from < bytes.size() && members[bytes[from]]) ++from;
    bounds_[1] = from;
    return true;
  }
  if (!translation_.literal) return run(m, bytes, from, Anchor::kNone);
  bounds_[0] = find_bytes(bytes, *translation_.literal, from);
  bounds_[1] = bounds_[0] + translation_.literal->size();
  return bounds_[0] != std::string_view::npos;
}

bool Regex::run(Machine& m, std::string_view text, size_t from, Anchor anchor) {
  static constexpr std::array kFrames{"{}", "\\A(?:{})", "\\A(?:{})\\z", "(?C1)(?:{})"};
  const size_t variant = anchor == Anchor::kNone && text.size() - from > kWatchedFromBytes
                             ? 3
                             : static_cast<size_t>(anchor);
  Code& code = engine_->codes[variant];
  if (!code) [[unlikely]] {
    code = build(fmt::format(fmt::runtime(kFrames[variant]), translation_.pattern));
  }
  const auto attempt = [&] {
    return pcre2_jit_match(code.get(),
                           reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()),
                           text.size(), from, 0, engine_->match.get(), engine_->context.get());
  };
  int outcome = attempt();
  // Each retry pays for the backtracking that it is allowed.
  for (int64_t limit = kFreeBacktracks * 8L;
       outcome == PCRE2_ERROR_MATCHLIMIT && limit < UINT32_MAX; limit *= 4) {
    m.spend(limit / 16);
    pcre2_set_match_limit(engine_->context.get(), limit);
    outcome = attempt();
    pcre2_set_match_limit(engine_->context.get(), kFreeBacktracks);
  }
  if (outcome < PCRE2_ERROR_NOMATCH || !m.spend_time())
    stop("a regex backtracks too much on this text");
  if (outcome < 0) return false;
  std::fill(bounds_ + 2L * outcome, bounds_ + bounds().size(), kUnmatched);
  return true;
}

int Regex::group_named(std::string_view name) const {
  const auto found = translation_.names.find(name);
  if (found == translation_.names.end()) fail("the regex has no group named {}", cite(name));
  return found->second;
}

}  // namespace penstock::script
