#include "runner/cli/find_registries.h"

#include <algorithm>
#include <cstdio>
#include <memory>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "base/text.h"
#include "policy/network/host_pattern.h"
#include "policy/settings/encoding.h"
#include "policy/settings/presets.h"

namespace belay {
namespace {

constexpr size_t kMostFolders = 500;
constexpr size_t kLargestLockFile = size_t{32} << 20;
constexpr size_t kMostHostsOfOneSource = 10;

// Lists are separated by spaces.
struct RegistrySources {
  std::string_view toolchains;
  std::string_view question;  // A command that prints the tool's registries, its built-in one too.
  std::string_view variables;
  std::string_view user_files;  // As tool_path() takes them.
  std::string_view project_files;
  // In files and answers, a URL counts if its line holds one of these. One that ends in `>` opens an XML element.
  std::string_view words;
};

constexpr RegistrySources kRegistrySources[] = {
    {"npm pnpm yarn bun deno", "npm config get registry --logs-max=0 --no-update-notifier | sed 's/^/registry /'",
     "npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER",
     "$NPM_CONFIG_USERCONFIG|$npm_config_userconfig|~/.npmrc ~/.config/pnpm/rc ~/.yarnrc ~/.yarnrc.yml ~/.bunfig.toml",
     ".npmrc .yarnrc .yarnrc.yml bunfig.toml yarn.lock package-lock.json", "registry resolved"},
    // pip's usual index keeps its files on another host.
    {"pip uv poetry",
     "python3 -I -c 'from pip._internal.commands import create_command; from pip._internal.models.index import PyPI; "
     "url = create_command(\"download\").parse_args([])[0].index_url; "
     "print(\"index\", url, \"https://\" + PyPI.file_storage_domain if url == PyPI.simple_url else \"\")'",
     "PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL",
     "$PIP_CONFIG_FILE ~/.config/pip/pip.conf ~/.pip/pip.conf ~/.config/uv/uv.toml",
     "requirements.txt uv.toml uv.lock poetry.lock", "index registry url"},
    {"pre-commit", "", "", "", ".pre-commit-config.yaml", "repo:"},
    {"go", "go env GOPROXY GOSUMDB | sed '2s|^|https://|; 2s/[+ ].*//; s/^/proxy /' | grep -v '//off$'", "GOPROXY", "",
     "", "proxy"},
    {"cargo", "", "CARGO_REGISTRIES_CRATES_IO_INDEX",
     "$CARGO_HOME/config.toml|~/.cargo/config.toml $CARGO_HOME/config|~/.cargo/config",
     ".cargo/config.toml .cargo/config", "registry index \"dl\""},
    {"maven", "", "MVNW_REPOURL", "~/.m2/settings.xml", "pom.xml .mvn/wrapper/maven-wrapper.properties",
     "<mirror> <repository> <pluginrepository> distributionurl"},
    {"gradle", "", "", "$GRADLE_USER_HOME/init.gradle|~/.gradle/init.gradle",
     "build.gradle build.gradle.kts settings.gradle settings.gradle.kts gradle/wrapper/gradle-wrapper.properties",
     "url maven("},
};

std::vector<std::string> project_folders(const std::string& project) {
  std::vector<std::string> folders{project};
  for (size_t index = 0; index < folders.size(); ++index) {
    const std::string folder = folders[index];
    if (path_segments(path_below(folder, project)).size() == 2) break;
    std::vector<std::string> names = list_directory(folder).value_or(std::vector<std::string>());
    std::ranges::sort(names);
    for (const std::string& name : names) {
      if (name.starts_with('.') || name == "node_modules" || name == "vendor" || folders.size() == kMostFolders)
        continue;
      const auto status = status_of(join_path(folder, name));
      if (status && S_ISDIR(status->st_mode)) folders.push_back(join_path(folder, name));
    }
  }
  return folders;
}

// The lines of `text` that `words` select, without comments.
std::string lines_about(const std::string& text, const std::vector<std::string_view>& words) {
  std::string selected;
  bool in_element = false;
  bool in_comment = false;
  for (const std::string_view written : split(text, '\n')) {
    const std::string line = to_lower(trim(written));
    const auto has = [&](std::string_view word) { return line.find(word) != std::string::npos; };
    const bool was_comment = in_comment || line.starts_with("<!--");
    in_comment = (in_comment || has("<!--")) && !has("-->");
    if (was_comment || line.starts_with('#') || line.starts_with(';') || line.starts_with("//")) continue;
    const auto word = std::ranges::find_if(words, has);
    if (word != words.end() && word->ends_with('>')) in_element = true;
    if (in_element ? has("<url>") : word != words.end()) {
      selected += line + "\n";
      in_element = false;
    }
  }
  // Java's properties files escape the colon.
  std::erase(selected, '\\');
  return selected;
}

class RegistryFinder {
 public:
  RegistryFinder(const std::string& project, const std::string& home, const Environment& environment)
      : project_(project), home_(home), environment_(environment) {}

  // Returns whether any source names a registry, even one that is known already.
  bool search(const RegistrySources& sources, const std::vector<std::string>& folders) {
    named_any_ = false;
    const std::vector<std::string_view> words = words_of(sources.words);
    for (const std::string_view name : words_of(sources.variables))
      add(environment_.get(name), std::string(name), false);
    for (const std::string& file : policy::tool_paths(sources.user_files, environment_, home_)) add_file(file, words);
    if (sources.toolchains == "cargo") add_cargo_indexes(words);
    if (!sources.question.empty())
      add(lines_about(answer_to(sources.question), words), "the tool's own settings", false);
    for (const std::string& folder : folders) {
      for (const std::string_view name : words_of(sources.project_files)) add_file(join_path(folder, name), words);
    }
    return named_any_;
  }

  std::vector<Registry> take() { return std::move(found_); }

 private:
  void add(std::string_view text, const std::string& source, bool from_project) {
    const size_t before = found_.size();
    for (size_t at = text.find("http"); at != std::string_view::npos; at = text.find("http", at + 1)) {
      const std::string_view url = text.substr(at, text.find_first_of(" \t\n\"'<>(),|", at) - at);
      const std::string host =
          url.starts_with("http://") || url.starts_with("https://") ? policy::host_of_url(url) : "";
      if (host.empty() || found_.size() - before == kMostHostsOfOneSource) continue;
      named_any_ = true;
      if (std::ranges::count(found_, host, &Registry::host) == 0) found_.push_back({host, source, from_project});
    }
  }

  void add_file(const std::string& path, const std::vector<std::string_view>& words) {
    struct stat status;
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
    const std::string text = policy::decode_text(read_file(path, kLargestLockFile).value_or(""), path).value_or("");
    const bool from_project = is_within(path, project_);
    add(lines_about(text, words), from_project ? std::string(path_below(path, project_)) : path, from_project);
  }

  // cargo prints no settings. Each index that it has used lies in a folder named HOST-HASH, and names its downloads.
  void add_cargo_indexes(const std::vector<std::string_view>& words) {
    const std::string indexes =
        policy::tool_path("$CARGO_HOME/registry/index|~/.cargo/registry/index", environment_, home_);
    for (const std::string& name : list_directory(indexes).value_or(std::vector<std::string>())) {
      add("https://" + name.substr(0, name.rfind('-')), indexes, false);
      const std::string config = read_file(join_path(indexes, name + "/config.json"), kLargestLockFile).value_or("");
      for (const std::string_view member : split(config, ','))
        add(lines_about(std::string(member), words), indexes, false);
    }
  }

  // From / and with none of the project's folders on PATH.
  std::string answer_to(std::string_view question) const {
    std::vector<std::string_view> path = split(environment_.get("PATH"), ':');
    std::erase_if(path, [&](std::string_view folder) {
      return !folder.starts_with('/') || is_within(normalize_path(folder), project_) ||
             is_within(real_path(std::string(folder)).value_or(""), project_);
    });
    const std::string script = "cd / && exec </dev/null 2>/dev/null && export GOTOOLCHAIN=local COLUMNS=999 PATH=" +
                               shell_quote(join(path, ":")) + " && timeout 20 " + std::string(question);
    // NOLINTNEXTLINE(cert-env33-c): the questions are fixed text
    const std::unique_ptr<FILE, int (*)(FILE*)> answer(::popen(script.c_str(), "re"), &::pclose);
    return answer ? read_all(::fileno(answer.get()), question, kLargestLockFile).value_or("") : "";
  }

  const std::string& project_;
  const std::string& home_;
  const Environment& environment_;
  std::vector<Registry> found_;
  bool named_any_ = false;
};

}  // namespace

Toolchains find_toolchains(const std::string& project, const std::string& home, const Environment& environment) {
  const std::vector<std::string> folders = project_folders(project);
  const auto is_present = [&](std::string_view marker) {
    return std::ranges::any_of(folders,
                               [&](const auto& folder) { return status_of(join_path(folder, marker)).has_value(); });
  };
  Toolchains found;
  for (const policy::Preset& preset : policy::presets()) {
    if (std::ranges::any_of(words_of(preset.markers), is_present)) found.names.push_back(preset.name);
  }
  RegistryFinder finder(project, home, environment);
  for (const RegistrySources& sources : kRegistrySources) {
    const std::vector<std::string_view> family = words_of(sources.toolchains);
    const auto used = std::ranges::find_first_of(found.names, family);
    if (used != found.names.end() && !finder.search(sources, folders) && *used != "pre-commit")
      found.without_registry.push_back(*used);
  }
  found.registries = finder.take();
  return found;
}

}  // namespace belay
