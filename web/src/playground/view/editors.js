// The two CodeMirror panes: the visitor's source, and the linked text.

import { completeFromList, ifNotIn } from "@codemirror/autocomplete";
import { invertedEffects, isolateHistory } from "@codemirror/commands";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, Prec, StateEffect, Transaction } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { wgsl } from "@iizukak/codemirror-lang-wgsl";
import { basicSetup, EditorView } from "codemirror";
import { collectives } from "virtual:project";
import { byId, element } from "../../shared/dom.js";

/**
 * @import { StateEffectType } from "@codemirror/state"
 * @import { ViewUpdate } from "@codemirror/view"
 * @import { Settings } from "../run/inputs.js"
 * @typedef {{ before: Settings, after: Settings }} Swap
 */

/**
 * Puts a change of inputs into the editor's history, so that Undo brings them back with their text.
 * @type {StateEffectType<Swap>}
 */
const swapSettings = StateEffect.define();

/**
 * @param {Transaction} transaction
 * @returns {Swap[]}
 */
function swapsIn({ effects }) {
  return effects.filter((effect) => effect.is(swapSettings)).map(({ value }) => value);
}

const undoSwaps = invertedEffects.of((transaction) =>
  swapsIn(transaction).map(({ before, after }) => swapSettings.of({ before: after, after: before })),
);

const completeCollective = ifNotIn(
  ["LineComment", "BlockComment"],
  completeFromList(
    collectives.map(({ name, signatures, summary }) => ({
      label: name,
      type: "function",
      info: () => element("div", {}, element("p", {}, summary), element("pre", {}, signatures.join("\n"))),
    })),
  ),
);

/** @param {string} label */
function commonExtensions(label) {
  return [basicSetup, wgsl(), EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" })];
}

/**
 * @param {{ onEdit(): void, onRun(): void, onRestore(settings: Settings): void }} handlers
 */
export function createSourceEditor({ onEdit, onRun, onRestore }) {
  /** @param {ViewUpdate} update */
  function reportEdits({ docChanged, transactions }) {
    if (!docChanged || transactions.every((transaction) => transaction.isUserEvent("load"))) return;
    for (const { after } of transactions.flatMap(swapsIn)) onRestore(after);
    onEdit();
  }
  const runKey = {
    key: "Mod-Enter",
    run: () => {
      onRun();
      return true;
    },
  };
  const view = new EditorView({
    parent: byId("source"),
    extensions: [
      commonExtensions("Your WGSL"),
      lintGutter(),
      Prec.high(keymap.of([runKey])),
      EditorState.languageData.of(() => [{ autocomplete: completeCollective }]),
      undoSwaps,
      EditorView.updateListener.of(reportEdits),
    ],
  });
  return {
    text: () => view.state.doc.toString(),

    /**
     * Replaces the text without calling `onEdit`. Undo brings the old text and inputs back, unless there was no text.
     * @param {string} text
     * @param {Swap} swap
     */
    load(text, swap) {
      const { length } = view.state.doc;
      const annotations = [Transaction.addToHistory.of(length > 0), isolateHistory.of("full")];
      view.dispatch({
        changes: { from: 0, to: length, insert: text },
        selection: { anchor: 0 },
        effects: swapSettings.of(swap),
        userEvent: "load",
        annotations,
      });
    },

    /** @param {{ line: number, message: string }[]} errors */
    markErrors(errors) {
      const diagnostics = errors.map(({ line, message }) => {
        const { from, to } = view.state.doc.line(Math.min(line, view.state.doc.lines));
        return { from, to, message, severity: /** @type {const} */ ("error") };
      });
      view.dispatch(setDiagnostics(view.state, diagnostics));
    },
  };
}

/** Gives a function that shows a text. */
export function createLinkedViewer() {
  // `editable` stops only typing. `readOnly` also stops keys such as Backspace, and pasting.
  const extensions = [
    commonExtensions("The linked shader"),
    EditorView.editable.of(false),
    EditorState.readOnly.of(true),
  ];
  const view = new EditorView({ parent: byId("output"), extensions });
  return (/** @type {string} */ text) => {
    if (text !== view.state.doc.toString()) view.setState(EditorState.create({ doc: text, extensions }));
  };
}
