"use strict";

const NAMED_TILES = 120; // With more nodes on show, the tiles shrink to their signs.
const report = JSON.parse(document.getElementById("data").textContent);
const [map, search, code] = ["map", "search", "code"].map((id) => document.getElementById(id));

// The only way that content enters the page. Strings become text, never markup.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat()) element.append(child);
  return element;
}

const mark = (state, text = state) => make("span", `mark ${state}`, text);
const part = (title, content) => (content.length ? [make("h3", "", title), ...content] : []);
const cell = (value) => (value instanceof Node ? value : String(value ?? "") || "–");

function table(titles, rows) {
  const row = (tag, values) => make("tr", "", values.map((value) => make(tag, "", cell(value))));
  return rows.length ? [make("table", "", row("th", titles), rows.map((values) => row("td", values)))] : [];
}

function chain(links) {
  return make("ol", "chain", links.map(({ name, state }) =>
    make("li", "", ["ready", "broken"].includes(state) ? mark(state, `${name}: ${state}`) : `${name}: ${state}`)));
}

function finding(found) {
  const state = found.fixed ? "fixed" : found.severity;
  const evidence = Object.entries(found.evidence).map(([name, value]) =>
    make("pre", "", `${name}: ${typeof value === "string" ? value : JSON.stringify(value, null, 2)}`));
  return make("article", state,
    mark(state), " ", make("b", "", found.code), ` ${found.subject}`,
    make("p", "", found.summary),
    found.fixed ? [] : make("p", "", make("b", "", "Next: "), found.remedy),
    evidence.length ? make("details", "", make("summary", "", "Evidence"), evidence) : []);
}

function actions(listed) {
  return part(report.check_mode ? "What would be done" : "What was done", table(
    ["On", "Role", "Done", "Left"],
    listed.map((action) => [action.node, action.failed ? mark("fault", `${action.role} failed`) : action.role,
      action.done, action.left])));
}

function show(node) {
  map.querySelector("[aria-current]")?.removeAttribute("aria-current");
  node.tile.setAttribute("aria-current", "true");
  document.getElementById("node").replaceChildren(make("div", "",
    make("h2", "", `${node.name} `, mark(node.verdict)),
    part("Cards", table(
      ["Index", "Minor", "PCI address", "Model", "Type in Slurm", "NVLink to", "NIC", "Hardware"],
      node.gpus.map((gpu, index) => [index, gpu.minor, gpu.pci_address, gpu.model,
        gpu.wrong_type ? `${gpu.wrong_type} (wrong)` : gpu.slurm_type,
        gpu.nvlink_peers?.join(" "), gpu.nearest_nic, mark(gpu.verdict)]))),
    part("RDMA ports", table(
      ["Device", "Port", "Link layer", "State", "Gb/s"],
      node.ports.map((port) => [port.device, port.port, port.link_layer, port.state, port.rate_gbps]))),
    part("Operand chain, as found", node.chains.map(chain)),
    actions(report.actions.filter((action) => action.node === node.name)),
    part("Diff", node.diff ? [make("pre", "", node.diff)] : []),
    part("Findings", node.findings.length ? node.findings.map(finding) : ["None."]),
    part("Faults on record", table(
      ["First seen", "Fault", "Card", "Serial", "Driver", "Kernel log"],
      node.history.map((fault) => [fault.time, fault.summary, fault.uuid, fault.serial, fault.driver, fault.line])))));
}

function addTile(node) {
  const open = node.findings.filter((found) => !found.fixed);
  const state = node.verdict === "healthy" && open.length ? "warning" : node.verdict;
  node.codes = new Set(open.map((found) => found.code));
  node.text = [node.name, node.cluster, ...node.gpus.flatMap((gpu) => [gpu.model, gpu.uuid, gpu.pci_address]),
    ...node.findings.flatMap((found) => [found.code, found.subject, found.summary])].join("\n").toLowerCase();
  node.tile = make("button", `tile ${state}`, make("span", "", node.name));
  node.tile.title = node.tile.ariaLabel = `${node.name}: ${state}`;
  node.tile.onclick = () => show(node);
  return node.tile;
}

function filter() {
  const verdicts = [...document.querySelectorAll("#filters input:checked")].map((box) => box.value);
  const words = search.value.toLowerCase().split(/\s+/);
  for (const node of report.nodes) {
    node.tile.hidden = !(verdicts.includes(node.verdict) && (!code.value || node.codes.has(code.value))
      && words.every((word) => node.text.includes(word)));
  }
  const shown = report.nodes.filter((node) => !node.tile.hidden).length;
  map.className = shown > NAMED_TILES ? "dense" : "";
  document.getElementById("shown").textContent = `${shown} of ${report.nodes.length} nodes. ! marks a warning.`;
}

const clusters = new Map();
for (const node of report.nodes) {
  if (!clusters.has(node.cluster)) clusters.set(node.cluster, make("div", "tiles"));
  clusters.get(node.cluster).append(addTile(node));
}
for (const [name, tiles] of clusters) map.append(...part(name ?? "No scheduler known", [tiles]));

const names = new Set(report.nodes.map((node) => node.name));
document.getElementById("fleet").append(make("div", "",
  part("Findings of no single node", report.findings.map(finding)),
  actions(report.actions.filter((action) => !names.has(action.node))),
  part("What the evidence calls for", table(["Role", "On"], Object.entries(report.plan).map(([role, hosts]) =>
    [role, hosts.slice(0, 20).join(", ") + (hosts.length > 20 ? ` and ${hosts.length - 20} more` : "")])))));

document.getElementById("filters").oninput = filter;
filter();
const first = report.nodes.find((node) => node.verdict === "faulty")
  ?? report.nodes.find((node) => node.findings.length) ?? report.nodes[0];
if (first) show(first);
