// Links the editor's WGSL as it changes, and runs it.

import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { wgsl } from "@iizukak/codemirror-lang-wgsl";
import { basicSetup, EditorView } from "codemirror";
import { link, LinkError } from "spirv-group";
import { dispatch, openDevice } from "./gpu.js";
import { byId, element, reason, row } from "./page.js";

const EXAMPLE = `@group(0) @binding(0) var<storage> sizes: array<u32>;
@group(0) @binding(1) var<storage, read_write> offsets: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) i: u32) {
    offsets[i] = workgroupExclusiveAdd(sizes[i]);
}
`;
const subgroupOps = "vote,arithmetic,ballot,shuffle,shuffle-relative";
/** @type {Record<string, import("spirv-group").Options>} */
const TARGETS = {
  "Any device": {},
  "With subgroups": { subgroupOps },
  "32 lanes, in order": { subgroupOps, subgroupSize: 32, assumeLinearLayout: true },
  "A CPU driver": { tune: "cpu" },
};
const BUFFER = /@binding\((\d+)\)[^;]*?var\s*<\s*storage\s*(,\s*read_write)?[^>]*>\s*(\w+)\s*:([^;]*)/g;

const [target, language] = ["target", "language"].map((id) => /** @type {HTMLSelectElement} */ (byId(id)));
target.append(...Object.keys(TARGETS).map((name) => new Option(name)));
const shared = new URLSearchParams(location.hash.slice(1));
for (const select of [target, language]) {
  select.selectedIndex = Math.max(0, [...select.options].findIndex((own) => own.value === shared.get(select.id)));
  select.addEventListener("change", relink);
}

/** @type {(label: string) => import("@codemirror/state").Extension} */
const common = (label) => [basicSetup, wgsl(), EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" })];
let timer = 0;
const onChange = EditorView.updateListener.of(({ docChanged }) => {
  if (!docChanged) return;
  clearTimeout(timer);
  timer = setTimeout(relink, 150);
});
const source = new EditorView({
  parent: byId("source"),
  doc: shared.get("source") ?? EXAMPLE,
  extensions: [common("Your WGSL"), lintGutter(), onChange],
});
const output = new EditorView({ parent: byId("output"), extensions: [common("The linked shader"), EditorView.editable.of(false)] });

/** @param {unknown} error */
function showError(error) {
  const { place, help } = error instanceof LinkError ? error : { place: null, help: null };
  const message = error ? reason(error) + (help ? `\nhelp: ${help}` : "") : "";
  const line = place?.line && source.state.doc.line(Math.min(place.line, source.state.doc.lines));
  byId("error").textContent = message;
  source.dispatch(setDiagnostics(source.state, line ? [{ from: line.from, to: line.to, severity: "error", message }] : []));
}

function relink() {
  let linked;
  try {
    const emit = /** @type {"wgsl"} */ (language.value);
    linked = link(source.state.doc.toString(), { ...TARGETS[target.value], emit, name: "shader" });
    showError(null);
  } catch (error) {
    showError(error);
  }
  output.dispatch({ changes: { from: 0, to: output.state.doc.length, insert: linked?.text ?? "" } });
  const { sites, entry_points } = linked?.report ?? { sites: [], entry_points: [] };
  byId("plan").replaceChildren(...sites.map((own) => row(own.location?.split(":")[1] ?? "", own.plan, String(own.barriers))));
  byId("scratch").textContent = entry_points.map((own) => `${own.name} has ${own.scratch_bytes} bytes of scratch.`).join(" ");
}

/** It links for the visitor's own device, whatever the target. @param {GPUDevice} device */
async function run(device) {
  const text = source.state.doc.toString();
  const buffers = [...text.replace(/\/\/.*/g, "").matchAll(BUFFER)].map(([, binding, writes, name, type]) => {
    const View = /f32|vec\df/.test(type) ? Float32Array : /i32|vec\di/.test(type) ? Int32Array : Uint32Array;
    const length = /vec2/.test(type) ? 512 : /vec/.test(type) ? 1024 : 256;
    const data = new Uint32Array(new View(Array.from({ length }, (_, i) => i % 8)).buffer);
    return { name, View, data, binding: Number(binding), type: /** @type {GPUBufferBindingType} */ (writes ? "storage" : "read-only-storage") };
  });
  const results = await dispatch(device, { code: link(text, { device, name: "shader" }).text }, buffers);
  const shown = buffers.flatMap(({ name, View, type }, at) => {
    const values = Array.from(new View(/** @type {ArrayBuffer} */ (results[at].buffer)), (x) => (Number.isInteger(x) ? x : x.toPrecision(4)));
    return type === "storage" ? [element("h2", name), element("p", values.join(" "))] : [];
  });
  byId("values").replaceChildren(...shown);
}

byId("share").addEventListener("click", async () => {
  location.hash = new URLSearchParams({ source: source.state.doc.toString(), target: target.value, language: language.value }).toString();
  const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  byId("status").textContent = copied ? "The link is copied." : "The link is in the address bar.";
});

relink();
openDevice().then(
  (device) => {
    byId("run").removeAttribute("disabled");
    byId("run").addEventListener("click", () => run(device).catch(showError));
  },
  (error) => (byId("status").textContent = reason(error)),
);
