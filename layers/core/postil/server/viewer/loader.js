// Starts the modules, which arrive in one reply with this script. The browser links them, through an import map.

function loadModules(sources) {
  const imports = {};
  for (const [name, source] of Object.entries(sources)) {
    // The comment gives the module its name in stack traces and in the debugger.
    imports[name] = URL.createObjectURL(new Blob([source, `\n//# sourceURL=${name}`], { type: "text/javascript" }));
  }
  const rules = { createScript: (text) => text };
  const policy = window.trustedTypes?.createPolicy("loader", rules) ?? rules;
  const map = Object.assign(document.createElement("script"), { type: "importmap", nonce: document.currentScript.nonce });
  map.text = policy.createScript(JSON.stringify({ imports }));
  document.head.append(map);
  // Alone, its few modules load at once, and the server then works while the rest do.
  import("ahead.js").finally(() => import("app.js"));
}
