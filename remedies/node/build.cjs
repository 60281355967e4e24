// Bundles a Node program, so that its start reads one file. Written by coldstart tune.
//
//     node build.cjs ENTRY OUTFILE [ESBUILD]
//
// The program's files must stay where they are: each bundled module keeps its own folder, and finds its data, its native
// add-ons and whatever it loads by a computed name there.
"use strict";

const fs = require("fs");
const { createRequire } = require("module");
const path = require("path");

const REGISTRY = "bundle:registry";
const NEEDS_PLACE = /__dirname|__filename|import\.meta|require\.resolve|__own_require/;
/** What may be a call of `require` with anything but one string. */
const COMPUTED = /(?<![\w$.])require\((?!\s*(?:"[^"]*"|'[^']*')\s*\))/;
const NOT_COMPUTED = /__own_require(?!\((?!"[^"]*"\)))/g;

const [given = "", out = "", named] = process.argv.slice(2);
const entry = fs.realpathSync(given);
/** A file is compiled before it can turn the compile cache on, so a small one does that for the bundle. */
const isCached = out.endsWith(".cjs") && fs.readFileSync(entry, "utf8").includes("enableCompileCache");
const outfile = path.resolve(isCached ? out.replace(/cjs$/, "main.cjs") : out);
const isModule = outfile.endsWith(".mjs");
/** @type {any} */
const esbuild = named ? require(path.resolve(named)) : createRequire(path.resolve("package.json"))("esbuild");

/** @param {string} file */
const fromBundle = (file) => path.relative(path.dirname(outfile), file).replaceAll("\\", "/");
/** @param {string} file */
const placeOf = (file) => `__bundle_place(${JSON.stringify(fromBundle(file))})`;

const BANNER = [
  isModule ? 'import { createRequire as __bundle_create } from "module";' : "",
  isModule ? "const require = __bundle_create(import.meta.url);" : "",
  `const __bundle_folder = ${isModule ? 'require("url").fileURLToPath(new URL(".", import.meta.url))' : "__dirname"};`,
  // A module may have a `require` of its own.
  "const __bundle_require = require;",
  'const __bundle_place = (file) => require("path").join(__bundle_folder, file);',
  "let __bundle_main;",
  `process.argv[1] = ${placeOf(path.resolve(given))};`,
].join("");

const BECOMES_MAIN = `__bundle_main = Object.assign(module, { id: ".", filename: __own_filename, path: __own_dirname,
  paths: __own_require.resolve.paths("any"), require: __own_require });`.replaceAll("\n", "");

/**
 * What is loaded from outside gets the bundle's instance of a module, and not a second one.
 * A CommonJS entry is required from here, since at the top of the bundle it would lose its strict mode.
 * @param {string[]} files
 */
function registry(files) {
  const entries = files.map((it) => `${JSON.stringify(fromBundle(it))}: () => require(${JSON.stringify(it)})`);
  return `const bundled = {${entries.join(",\n")}};
    const { _extensions: loaders } = require("module"), load = loaders[".js"];
    loaders[".js"] = (module, file) => {
      const own = bundled[require("path").relative(__bundle_folder, file).replaceAll("\\\\", "/")];
      if (own) module.exports = own(); else load(module, file);
    };
    ${isModule ? "" : `require(${JSON.stringify(entry)});`}`;
}

/**
 * A computed name is looked for from the module's own folder. Only a parser can tell Node's `require` from another.
 * @param {string} file
 * @returns {Promise<string>}
 */
async function withComputedNames(file) {
  const text = fs.readFileSync(file, "utf8").replace(/^\uFEFF?#!/, "//");
  if (!COMPUTED.test(text)) return text;
  const map = { sourcemap: "inline", sourcefile: path.basename(file), sourcesContent: false };
  const { code } = await esbuild.transform(text, { define: { require: "__own_require" }, keepNames: true, ...map });
  return code.replace(NOT_COMPUTED, (/** @type {string} */ name) => "require".padEnd(name.length));
}

/**
 * All that is added stands on the first line, so the source map stays right.
 * @param {string} file
 */
async function source(file) {
  const text = await withComputedNames(file);
  const own = `var __own_filename = ${placeOf(file)}, __own_dirname = ${placeOf(path.dirname(file))},
    __own_require = __bundle_require("module").createRequire(__own_filename),
    __own_url = __bundle_require("url").pathToFileURL(__own_filename).href;`.replaceAll("\n", "");
  const first = file !== entry ? "" : isModule ? `import "${REGISTRY}";` : BECOMES_MAIN;
  const added = (NEEDS_PLACE.test(first + text) ? own : "") + first;
  return (added && /^(["'])use strict\1/m.test(text) ? '"use strict";' : "") + added + text;
}

/**
 * An add-on's package may look for it by the file that calls.
 * @param {string} file
 */
function isNative(file) {
  const home = /.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0];
  return file.endsWith(".node") || (home !== undefined && fs.existsSync(path.join(home, "binding.gyp")));
}

/** @param {string[]} registered */
function build(registered) {
  /** @param {any} hooks */
  const setup = (hooks) => {
    hooks.onResolve({ filter: /./ }, async (/** @type {any} */ { path: name, kind, resolveDir, pluginData }) => {
      if (name === REGISTRY) return { path: "registry", namespace: "bundle" };
      if (pluginData || kind === "entry-point") return undefined;
      const found = await hooks.resolve(name, { kind, resolveDir, pluginData: true });
      // An optional one fails as it does without a bundle.
      if (found.errors.length || found.external) return { path: name, external: true };
      const isOutside = isNative(found.path) || !/(?:\.[cm]?js|\.json|[\\/][^.\\/]+)$/.test(found.path);
      return isOutside ? { path: `./${fromBundle(found.path)}`, external: true } : { path: found.path };
    });
    const resolveDir = path.dirname(entry);
    hooks.onLoad({ filter: /./, namespace: "bundle" }, () => ({ contents: registry(registered), resolveDir }));
    hooks.onLoad({ filter: /./, namespace: "file" }, async (/** @type {any} */ { path: file }) =>
      file.endsWith(".json") ? undefined : { contents: await source(file), loader: "js" },
    );
  };
  return esbuild.build({
    entryPoints: [isModule ? entry : REGISTRY],
    outfile,
    bundle: true,
    platform: "node",
    format: isModule ? "esm" : "cjs",
    // As Node resolves them.
    conditions: [],
    mainFields: ["main"],
    keepNames: true,
    minifyWhitespace: true,
    sourcemap: true,
    sourcesContent: false,
    metafile: true,
    logLevel: "silent",
    banner: { js: BANNER },
    define: {
      __dirname: "__own_dirname",
      __filename: "__own_filename",
      "import.meta.dirname": "__own_dirname",
      "import.meta.filename": "__own_filename",
      "import.meta.url": "__own_url",
      "require.main": "__bundle_main",
      "require.resolve": "__own_require.resolve",
    },
    plugins: [{ name: "places", setup }],
  });
}

async function main() {
  /** @type {Record<string, { format?: string }>} */
  const inputs = (await build([])).metafile.inputs;
  const files = Object.keys(inputs).filter((it) => inputs[it]?.format === "cjs" && !it.startsWith("bundle:"));
  await build(files.map((it) => path.resolve(it)).filter((it) => it !== entry));
  const start = `require("module").runMain(require.resolve("./${path.basename(outfile)}"));`;
  if (isCached) fs.writeFileSync(out, `require("module").enableCompileCache?.();\n${start}\n`);
}

main().catch((/** @type {any} */ error) => {
  const [{ location, text }] = error.errors ?? [{ text: error.message }];
  console.error(location ? `${location.file}:${location.line}: ${text}` : text);
  process.exitCode = 1;
});
