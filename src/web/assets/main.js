// Starts the web app. The server writes every page; these scripts fetch them and answer the user.

import { startActions } from "./actions.js";
import { say } from "./dom.js";
import { startFind } from "./find.js";
import { startKeys } from "./keys.js";
import { startNavigation } from "./navigation.js";
import { startPanels } from "./panels.js";
import { startPulse } from "./pulse.js";
import { startSearch } from "./search.js";
import { startSteps } from "./steps.js";

// Whatever fails is said, so that nothing seems to have worked when it has not.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  say(event.reason.message);
});

startSteps();
startFind();
startPanels();
startActions();
startSearch();
startKeys();
// Last, so that the others have the first say about a click on a link.
startNavigation();
startPulse();
