#include "config/confinement.h"

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "net/address.h"

namespace penstock::config {
namespace {

namespace fs = std::filesystem;

std::optional<Confinement> limits;

// Empty if it cannot be told.
fs::path resolved(const std::string& path) {
  std::error_code error;
  return fs::weakly_canonical(follow_links(fs::absolute(path, error)), error);
}

// The names that lead from the folder to the path; nothing if that lies elsewhere.
std::optional<fs::path> within(const fs::path& folder, const fs::path& path) {
  const fs::path rest = path.lexically_relative(folder);
  if (rest.empty() || *rest.begin() == "..") return std::nullopt;
  return rest == "." ? "" : rest;
}

}  // namespace

Result<void> confine(Confinement confinement) {
  for (std::string& root : confinement.roots) {
    if (std::error_code ignored; !fs::is_directory(root, ignored))
      return Error::invalid("the file root {} is not a folder", root);
    root = resolved(root);
  }
  std::erase(confinement.private_paths, "");
  for (std::string& path : confinement.private_paths) path = resolved(path);
  limits = std::move(confinement);
  return {};
}

bool has_roots() { return limits && !limits->roots.empty(); }

Result<void> check_path(const std::string& path) {
  // The system would see only what comes before it.
  if (path.find('\0') != std::string::npos)
    return Error::invalid("a path cannot have the character NUL");
  if (!limits) return {};
  if (path == "-")
    return Error::invalid("a server has no standard input or output for a connection");
  const fs::path real = resolved(path);
  const auto admits = [&](const std::string& root) {
    const auto rest = within(root, real);
    return rest && std::ranges::none_of(
                       *rest, [](const fs::path& name) { return name.native().starts_with('.'); });
  };
  const auto hides = [&](const std::string& folder) { return within(folder, real).has_value(); };
  // A missing folder before a .. would keep the links after it from being followed above.
  std::error_code ignored;
  if (std::ranges::any_of(limits->roots, admits) &&
      std::ranges::none_of(limits->private_paths, hides) && resolved(real) == real &&
      !fs::is_other(real, ignored))
    return {};
  return Error::invalid("{} is outside the server's file roots, or is hidden or private", path)
      .hint("the server's --files names the folders that connections may use");
}

Result<void> check_variable(const std::string& name) {
  const auto admits = [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) &&
                                        !name.starts_with("PENSTOCK_")
                                  : name == pattern;
  };
  if (!limits || std::ranges::any_of(limits->variables, admits)) return {};
  return Error::invalid("the server does not let connections use the variable {}", cite(name))
      .hint("start it with --allow-env NAME, or use `penstock secrets put`");
}

Result<void> check_host(const std::string& host) {
  if (!limits || net::is_this_machine(host) || !net::is_link_local(host)) return {};
  return Error::fatal("a server does not connect to a link-local address such as {}", cite(host));
}

Result<std::string> folder_in_root(const std::string& folder) {
  const fs::path inner = fs::path(folder).lexically_normal();
  if (inner.is_absolute() || folder.find('\0') != std::string::npos ||
      (!inner.empty() && *inner.begin() == ".."))
    return Error::invalid("the folder {} must lie within the file root", cite(folder));
  std::error_code ignored;
  const fs::path root = has_roots() ? fs::path(limits->roots[0]) : fs::current_path(ignored);
  return (root / inner / "").lexically_normal().parent_path();
}

}  // namespace penstock::config
