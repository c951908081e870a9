/** The entry point. Every action writes the URL, and the page is then rendered from the URL. */

import { ExamplePanels } from "./example-panels.js";
import { InputForm } from "./input-form.js";
import { setPageLanguage, translateText } from "./page-text.js";
import { ResultView } from "./result-view.js";
import { formatState, formatTitle, hasContent, parseState } from "./url-state.js";

const languageButtons = document.querySelectorAll(".languages button");
const readState = () => parseState(location.search);
const isEmptyPage = !readState().utterances.some(hasContent);

const resultView = new ResultView({
  onLocaleChange: changePreferences,
  onSettingsChange: (changes) => changePreferences({ playerSettings: { ...readState().playerSettings, ...changes } }),
});
const form = new InputForm(submitUtterances, (error) => resultView.showError(error));
const panels = new ExamplePanels(form, {
  isCollapsed: !isEmptyPage,
  onSubmit: submitUtterances,
  onPanelChange: (panel) => changePreferences({ panel }),
});

/** Show new utterances, as a new entry of the browser's history. */
function submitUtterances(utterances, { autoplays = true } = {}) {
  const state = readState();
  const queryString = formatState({ ...state, utterances });
  if (queryString !== formatState(state)) history.pushState(null, "", queryString);
  renderPage(autoplays);
}

/** Change any part of the state except the utterances, without a new history entry or a new prediction. */
function changePreferences(changes) {
  history.replaceState(null, "", formatState({ ...readState(), ...changes }));
  renderPreferences(readState());
}

function renderPreferences(state) {
  setPageLanguage(state.language);
  for (const button of languageButtons) button.setAttribute("aria-pressed", button.value === state.language);
  const title = state.utterances.filter(hasContent).map(formatTitle).join(" / ");
  document.title = `${title || translateText("title")} – vtshape`;
  panels.renderState(state);
  resultView.setPreferences(state);
}

async function renderPage(autoplays) {
  const state = readState();
  const utterances = state.utterances.filter(hasContent);
  renderPreferences(state);
  form.writeUtterances(state.utterances);
  form.markInvalid(null);
  const error = await resultView.showUtterances(utterances, autoplays);
  if (error) form.markInvalid(state.utterances.indexOf(utterances[error.inputIndex]));
}

for (const button of languageButtons)
  button.addEventListener("click", () => changePreferences({ language: button.value }));
addEventListener("popstate", () => renderPage(false));
renderPage(false);
if (isEmptyPage && matchMedia("(pointer: fine)").matches) form.focusText(0);
