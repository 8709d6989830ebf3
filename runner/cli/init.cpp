// belay init: sets a project and an agent up, or proposes the grants that a run needed.

#include "runner/cli/commands.h"
#include "runner/cli/init_agent.h"
#include "runner/cli/init_project.h"
#include "runner/cli/starter_settings.h"
#include "runner/context/context.h"
#include "runner/history/history.h"
#include "runner/terminal/console.h"

namespace belay {
namespace {

Status propose_from_run(const Options& options, const policy::Places& places) {
  BELAY_LET(run, journal::find_run(places, *options.from_run));
  print(proposed_grants(run));
  return {};
}

}  // namespace

Result<int> init_command(const Options& options) {
  const bool names_agent = !options.operands.empty();
  if (names_agent && options.from_run) return fail("`belay init` takes an agent or --from, not both");
  if (!names_agent && (options.remove || options.user))
    return fail("--remove and --user need an agent: belay init claude --remove");
  BELAY_LET(places, load_places(options));
  if (options.from_run) {
    BELAY_TRY(propose_from_run(options, places));
    return 0;
  }
  policy::Places at_top = places;
  at_top.project = folder_to_set_up(places);
  // An earlier belay put the hook wherever it was called.
  if (options.remove && !options.user && at_top.project != places.project) BELAY_TRY(set_up_agent(options, places));
  if (names_agent) BELAY_TRY(set_up_agent(options, at_top));
  if (!options.remove && !options.user) BELAY_TRY(init_project(options, places));
  return 0;
}

}  // namespace belay
