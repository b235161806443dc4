// The playground: links the draft as it changes, and runs the text that is shown.
//
// Every change to the draft clears the results at once, and a run that began before the change
// shows nothing. So the values on the screen always belong to the text and the inputs on the screen.

import { LinkError } from "spirv-group";
import { adapterName, currentDevice, lossOf } from "../shared/device.js";
import { byId, say } from "../shared/dom.js";
import { compileModule } from "../shared/gpu.js";
import { messageOf } from "../shared/text.js";
import { build } from "./build.js";
import { decodeDraft, encodeDraft, isComplete, languageNamed, storedDraft, storeDraft } from "./draft.js";
import { EXAMPLES } from "./examples.js";
import { FieldError } from "./run/inputs.js";
import { findObstacle } from "./run/obstacles.js";
import { runShader } from "./run/run.js";
import { TARGETS } from "./targets.js";
import { createLinkedViewer, createSourceEditor } from "./view/editors.js";
import { markInvalid, showFields } from "./view/form.js";
import { showPlan } from "./view/plan.js";
import { showValues } from "./view/values.js";

/**
 * @import { Draft } from "./draft.js"
 * @import { Settings } from "./run/inputs.js"
 */

/** Linking waits until the visitor has stopped typing for this many milliseconds. */
const TYPING_PAUSE = 150;
const OVERRUN_WARNING =
  "Longer arrays give other results. Either the shader goes past the end of an array, which WebGPU hides, " +
  "or its results depend on timing. Check the lengths before you trust these values.";

const exampleMenu = byId("example", HTMLSelectElement);
const targetMenu = byId("target", HTMLSelectElement);
const languageMenu = byId("language", HTMLSelectElement);
const runButton = byId("run", HTMLButtonElement);
const editor = createSourceEditor({ onEdit: onChange, onRun: run, onRestore: (restored) => (settings = restored) });
const showLinked = createLinkedViewer();

/** @type {Settings} */
let settings = {};
/** @type {GPUDevice | null} */
let device = null;
/** Why there is no device, if that is known. */
let deviceProblem = "";
/** Counts the times that the results were cleared, so that a run can tell that it is out of date. */
let revision = 0;
let linkTimer = 0;

/** @returns {Draft} */
function currentDraft() {
  return { source: editor.text(), target: targetMenu.value, language: languageNamed(languageMenu.value), settings };
}

function clearResults() {
  revision++;
  showValues([]);
  say("run-error", "");
  say("run-warning", "");
  say("status", deviceProblem || "Press Run to see the values from your GPU.");
}

/** @param {Error | null} error */
function showLinkError(error) {
  const help = error instanceof LinkError && error.help ? `\nhelp: ${error.help}` : "";
  const message = error ? error.message + help : "";
  const line = error instanceof LinkError ? error.place.line : null;
  say("error", message);
  editor.markErrors(line ? [{ line, message }] : []);
  if (error instanceof FieldError) markInvalid(error.key);
}

function relink() {
  clearTimeout(linkTimer);
  const draft = currentDraft();
  const built = build(draft, device);
  const { linked } = built;
  const failed = linked instanceof Error;
  exampleMenu.value = EXAMPLES.find(({ source }) => source === draft.source)?.name ?? "";
  showFields(built.fieldGroups);
  showLinkError(failed ? linked : null);
  showLinked(failed ? "" : linked.text);
  showPlan(failed ? null : linked.report);
  return built;
}

function onChange() {
  clearResults();
  const isStored = storeDraft(currentDraft());
  say("share-status", isStored ? "" : "This browser does not let the page keep your edits. Use Share to keep them.");
  // A link in the address bar is now out of date, and on a reload it would replace the edits.
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
  clearTimeout(linkTimer);
  linkTimer = window.setTimeout(relink, TYPING_PAUSE);
}

/** @param {Draft} draft */
function load(draft) {
  editor.load(draft.source, { before: settings, after: draft.settings });
  settings = draft.settings;
  targetMenu.value = draft.target;
  languageMenu.value = draft.language;
  say("share-status", "");
  clearResults();
  relink();
}

function openLink() {
  const text = location.hash.slice(1);
  if (text === "") return;
  const shared = decodeDraft(text);
  if (!shared) {
    say("share-status", "The link holds no shader, so it was not opened.");
    return;
  }
  load(shared);
  if (!isComplete(text)) say("share-status", "The link was cut short, so some of its text or inputs may be missing.");
}

/** @param {GPUDevice} gpu */
async function runShownText(gpu) {
  const { linked, inputs, target } = relink();
  if (linked instanceof FieldError) throw linked;
  if (linked instanceof Error) throw new Error("The shader does not link, so there is nothing to run.");
  if (languageMenu.value !== "wgsl") {
    throw new Error(
      `A browser cannot run ${languageMenu.value.toUpperCase()}. Set the language to WGSL to run the shader.`,
    );
  }
  if (inputs instanceof Error) {
    // If the shader is not valid, the browser's compiler can name the line, which reflection cannot.
    await compileModule(gpu, linked.text);
    throw inputs;
  }
  const obstacle = await findObstacle(gpu, linked.text, target, inputs.shader);
  if (obstacle) throw new Error(obstacle);
  return runShader(gpu, linked.text, inputs);
}

async function run() {
  if (runButton.disabled) return;
  clearResults();
  const startedAt = revision;
  say("status", "Running…");
  try {
    const gpu = await currentDevice();
    device = gpu;
    const { values, mayOverrun } = await runShownText(gpu);
    if (startedAt !== revision) return;
    showValues(values);
    say("run-warning", mayOverrun ? OVERRUN_WARNING : "");
    say("status", `The linked text ran on ${adapterName(gpu)}.`);
  } catch (error) {
    const loss = device && (await lossOf(device));
    if (startedAt !== revision) return;
    say("run-error", loss ? `The device was lost (${loss}). Press Run to try a new one.` : messageOf(error));
    say("status", "");
    if (error instanceof FieldError) markInvalid(error.key);
  }
}

async function share() {
  history.replaceState(null, "", `#${encodeDraft(currentDraft())}`);
  try {
    await navigator.clipboard.writeText(location.href);
    say("share-status", "The link is copied.");
  } catch {
    say("share-status", "The link is in the address bar.");
  }
}

function chooseExample() {
  const example = EXAMPLES.find(({ name }) => name === exampleMenu.value);
  if (!example) return;
  load({ ...currentDraft(), source: example.source, settings: example.settings });
  onChange();
}

/** @param {Event} event */
function changeSetting({ target }) {
  const { name, value } = /** @type {HTMLInputElement} */ (target);
  settings = { ...settings, [name]: value };
  onChange();
}

async function openDevice() {
  try {
    device = await currentDevice();
    runButton.disabled = false;
  } catch (error) {
    deviceProblem = messageOf(error);
  }
  clearResults();
  relink();
}

export function start() {
  exampleMenu.append(...EXAMPLES.map(({ name }) => new Option(name)));
  targetMenu.append(...[...TARGETS.keys()].map((name) => new Option(name)));
  exampleMenu.addEventListener("change", chooseExample);
  targetMenu.addEventListener("change", onChange);
  languageMenu.addEventListener("change", onChange);
  runButton.addEventListener("click", run);
  byId("share").addEventListener("click", share);
  byId("inputs").addEventListener("input", changeSetting);
  byId("inputs").addEventListener("submit", (event) => event.preventDefault());
  window.addEventListener("hashchange", openLink);

  const [first] = EXAMPLES;
  const firstDraft = { ...currentDraft(), source: first.source, settings: first.settings };
  // The visitor's own draft is loaded even under a link, so that Undo can bring it back.
  load(storedDraft() ?? firstDraft);
  openLink();
  openDevice();
}
