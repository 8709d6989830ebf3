#include "policy/settings/presets.h"

#include <algorithm>
#include <array>

#include "base/fs/path.h"
#include "base/text.h"
#include "policy/network/host_pattern.h"

namespace belay::policy {
namespace {

constexpr Preset toolchain(std::string_view name, std::string_view markers, std::string_view directories,
                           std::string_view files = {}) {
  return {.name = name, .directories = directories, .files = files, .markers = markers};
}

constexpr Preset agent(std::string_view name, std::string_view directories, std::string_view hosts,
                       std::string_view settings) {
  return {.name = name, .kind = PresetKind::Agent, .directories = directories, .hosts = hosts, .settings = settings};
}

// Caches and state only. A folder of programs on PATH, or a tool's configuration, would let a run act after its end.
constexpr auto kPresets = std::to_array<Preset>({
    toolchain("bun", "bun.lock bun.lockb", "$BUN_INSTALL_CACHE_DIR|$BUN_INSTALL/install/cache|~/.bun/install/cache"),
    toolchain("cargo", "Cargo.toml", "$CARGO_HOME/registry|~/.cargo/registry $CARGO_HOME/git|~/.cargo/git",
              "$CARGO_HOME/.package-cache|~/.cargo/.package-cache "
              "$CARGO_HOME/.package-cache-mutate|~/.cargo/.package-cache-mutate "
              "$CARGO_HOME/.global-cache|~/.cargo/.global-cache "
              "$CARGO_HOME/.global-cache-journal|~/.cargo/.global-cache-journal"),
    toolchain("ccache", "CMakeLists.txt meson.build", "$CCACHE_DIR|~/.cache/ccache"),
    toolchain("composer", "composer.json", "$COMPOSER_CACHE_DIR|~/.cache/composer",
              "$COMPOSER_HOME/.htaccess|~/.config/composer/.htaccess ~/.local/share/composer/.htaccess"),
    toolchain("deno", "deno.json deno.jsonc", "$DENO_DIR|~/.cache/deno"),
    toolchain("go", "go.mod",
              "$GOCACHE|~/.cache/go-build $GOMODCACHE|$GOPATH/pkg/mod|~/go/pkg/mod $GOPATH/pkg/sumdb|~/go/pkg/sumdb "
              "~/.config/go/telemetry/local ~/.config/go/telemetry/upload"),
    toolchain("gradle", "build.gradle build.gradle.kts settings.gradle settings.gradle.kts",
              "$GRADLE_USER_HOME/caches|~/.gradle/caches $GRADLE_USER_HOME/wrapper|~/.gradle/wrapper "
              "$GRADLE_USER_HOME/daemon|~/.gradle/daemon $GRADLE_USER_HOME/native|~/.gradle/native "
              "$GRADLE_USER_HOME/.tmp|~/.gradle/.tmp $GRADLE_USER_HOME/workers|~/.gradle/workers "
              "$GRADLE_USER_HOME/notifications|~/.gradle/notifications"),
    toolchain("maven", "pom.xml", "~/.m2/repository $MAVEN_USER_HOME/wrapper|~/.m2/wrapper"),
    toolchain("npm", "package.json", "$npm_config_cache|$NPM_CONFIG_CACHE|~/.npm ~/.cache/node-gyp"),
    toolchain("pip", "requirements.txt pyproject.toml setup.py",
              "$PIP_CACHE_DIR|~/.cache/pip $VIRTUALENV_OVERRIDE_APP_DATA|~/.local/share/virtualenv"),
    toolchain("pnpm", "pnpm-lock.yaml pnpm-workspace.yaml",
              "$pnpm_config_store_dir|$npm_config_store_dir|$NPM_CONFIG_STORE_DIR|$PNPM_HOME/store|"
              "~/.local/share/pnpm/store ~/.cache/pnpm ~/.local/state/pnpm"),
    toolchain("poetry", "poetry.lock",
              "$POETRY_CACHE_DIR|~/.cache/pypoetry $VIRTUALENV_OVERRIDE_APP_DATA|~/.local/share/virtualenv"),
    toolchain("pre-commit", ".pre-commit-config.yaml",
              "$PRE_COMMIT_HOME|~/.cache/pre-commit $VIRTUALENV_OVERRIDE_APP_DATA|~/.local/share/virtualenv"),
    toolchain(
        "uv", "uv.lock", "$UV_CACHE_DIR|~/.cache/uv",
        "$UV_TOOL_DIR/.lock|~/.local/share/uv/tools/.lock $UV_TOOL_DIR/.gitignore|~/.local/share/uv/tools/.gitignore"),
    toolchain("yarn", "yarn.lock", "$YARN_CACHE_FOLDER|~/.cache/yarn $YARN_GLOBAL_FOLDER|~/.yarn/berry"),

    agent("claude", "$CLAUDE_CONFIG_DIR|~/.claude ~/.local/state/claude",
          "api.anthropic.com claude.ai platform.claude.com console.anthropic.com $ANTHROPIC_BASE_URL",
          "settings.json settings.local.json remote-settings.json .claude.json CLAUDE.md skills agents commands hooks "
          "workflows scheduled_tasks.json rules plugins output-styles dev-mods local"),
    agent("codex", "$CODEX_HOME|~/.codex", "api.openai.com auth.openai.com chatgpt.com *.chatgpt.com $OPENAI_BASE_URL",
          "config.toml *.config.toml managed_config.toml hooks.json hooks .env AGENTS.md AGENTS.override.md agents "
          "rules prompts skills plugins packages"),
    agent("copilot", "$COPILOT_HOME|~/.copilot",
          "github.com api.github.com *.githubcopilot.com $COPILOT_PROVIDER_BASE_URL",
          "config.json settings.json mcp-config.json lsp-config.json permissions-config.json copilot-instructions.md "
          "instructions hooks agents skills extensions installed-plugins pkg"),
    agent("gemini", "$GEMINI_CLI_HOME/.gemini|~/.gemini",
          "generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com www.googleapis.com "
          "aiplatform.googleapis.com $GOOGLE_GEMINI_BASE_URL",
          "settings.json trustedFolders.json trusted_hooks.json .env GEMINI.md hooks agents commands extensions "
          "policies skills tmp/bin"),
    agent("opencode", "~/.local/share/opencode ~/.local/state/opencode",
          "opencode.ai models.dev api.anthropic.com api.openai.com generativelanguage.googleapis.com openrouter.ai "
          "$ANTHROPIC_BASE_URL $OPENAI_BASE_URL",
          "bin"),

    {"borg", PresetKind::Backup,
     "$BORG_CACHE_DIR|$BORG_BASE_DIR/.cache/borg|~/.cache/borg "
     "$BORG_SECURITY_DIR|$BORG_CONFIG_DIR/security|$BORG_BASE_DIR/.config/borg/security|~/.config/borg/security"},
    {"git", PresetKind::Backup},
    {"restic", PresetKind::Backup, "$RESTIC_CACHE_DIR|~/.cache/restic"},
    {"rsnapshot", PresetKind::Backup},
});

std::string path_in_home(std::string_view place, const Environment& environment, std::string_view home) {
  constexpr std::pair<std::string_view, std::string_view> kMovable[] = {{"~/.cache", "XDG_CACHE_HOME"},
                                                                        {"~/.config", "XDG_CONFIG_HOME"},
                                                                        {"~/.local/share", "XDG_DATA_HOME"},
                                                                        {"~/.local/state", "XDG_STATE_HOME"}};
  for (const auto& [folder, variable] : kMovable) {
    const std::string_view moved = is_within(place, folder) ? environment.get(variable) : "";
    if (moved.starts_with('/')) return absolute_path(path_below(place, folder), moved);
  }
  return home.empty() ? "" : absolute_path(path_below(place, "~"), home);
}

}  // namespace

std::span<const Preset> presets() { return kPresets; }

const Preset* find_preset(std::string_view name) {
  const auto* preset = std::ranges::find(kPresets, name, &Preset::name);
  return preset == kPresets.end() ? nullptr : preset;
}

std::string tool_path(std::string_view alternatives, const Environment& environment, std::string_view home,
                      std::string_view start) {
  for (const std::string_view place : split(alternatives, '|')) {
    if (place.starts_with('~')) return path_in_home(place, environment, home);
    const std::string_view variable = place.substr(0, place.find('/'));
    std::string_view value = variable.empty() ? "" : environment.get(variable.substr(1));
    if (variable == "$GOPATH") value = value.substr(0, value.find(':'));
    if (value.empty()) continue;
    if (!value.starts_with('/') && start.empty()) break;
    return absolute_path(join_path(value, path_below(place, variable)), start);
  }
  return "";
}

std::vector<std::string> tool_paths(std::string_view places, const Environment& environment, std::string_view home) {
  std::vector<std::string> paths;
  for (const std::string_view place : split(places, ' ')) {
    if (std::string path = tool_path(place, environment, home); !path.empty()) paths.push_back(std::move(path));
  }
  return paths;
}

std::vector<std::string> preset_directories(const Preset& preset, const Environment& environment,
                                            std::string_view home) {
  return tool_paths(preset.directories, environment, home);
}

std::vector<std::string> preset_hosts(const Preset& preset, const Environment& environment) {
  std::vector<std::string> hosts;
  for (const std::string_view entry : split(preset.hosts, ' ')) {
    std::string host = entry.starts_with('$') ? host_of_url(environment.get(entry.substr(1))) : std::string(entry);
    if (!host.empty()) hosts.push_back(std::move(host));
  }
  return hosts;
}

const Preset* preset_covering(std::string_view path, const Environment& environment, std::string_view home) {
  const auto holds = [&](const std::string& place) { return is_within(path, place); };
  const auto* found = std::ranges::find_if(kPresets, [&](const Preset& preset) {
    return preset.kind != PresetKind::Agent &&
           (std::ranges::any_of(tool_paths(preset.directories, environment, home), holds) ||
            std::ranges::any_of(tool_paths(preset.files, environment, home), holds));
  });
  return found == kPresets.end() ? nullptr : found;
}

}  // namespace belay::policy
