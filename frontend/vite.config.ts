import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";

/** The server sends the .gz beside a file to a browser that takes it. */
const gzipped: Plugin = {
  name: "gzipped",
  writeBundle({ dir }, files) {
    for (const name of Object.keys(files).filter((each) => !each.endsWith(".woff2")))
      writeFileSync(`${dir}/${name}.gz`, gzipSync(readFileSync(`${dir}/${name}`), { level: 9 }));
  },
};

/** The font's licence asks to be passed on with the font. */
const fontLicence: Plugin = {
  name: "font-licence",
  generateBundle() {
    const source = readFileSync("node_modules/@fontsource-variable/inter/LICENSE");
    this.emitFile({ type: "asset", fileName: "inter-LICENSE.txt", source });
  },
};

/** The folders that each bundle is built from. The builder has a chat in its test panel. */
const SOURCES: Record<string, string[]> = {
  widget: ["widget"],
  chat: ["chat", "shared"],
  builder: ["builder", "chat", "shared"],
};

/** Leaves in a catalogue only the phrases that these folders quote, so that no bundle carries another's words. */
const ownPhrases = (folders: string[]): Plugin => ({
  name: "own-phrases",
  enforce: "pre",
  load(id) {
    if (!/\/tools\/locale\/\w+\.json$/.test(id)) return;
    const source = folders
      .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
      .filter((path) => /(?<!\.test)\.tsx?$/.test(path))
      .map((path) => readFileSync(path, "utf8"))
      .join("");
    const isQuoted = (phrase: string) => source.includes(JSON.stringify(phrase)) || source.includes(`'${phrase}'`);
    const entries = Object.entries(JSON.parse(readFileSync(id, "utf8")));
    return JSON.stringify(Object.fromEntries(entries.filter(([phrase]) => isQuoted(phrase))));
  },
});

// Built one after the other, so that the widget and the chat each stay one small file that shares nothing with the builder.
export default defineConfig(({ mode }) => ({
  base: "/static/",
  publicDir: mode === "chat" && "public",
  plugins: [ownPhrases(SOURCES[mode] ?? SOURCES.builder), mode === "builder" && fontLicence, gzipped],
  build: {
    outDir: mode === "widget" ? "../callboard/static/widget" : "../callboard/static",
    emptyOutDir: mode === "chat",
    modulePreload: false,
    chunkSizeWarningLimit: 1500,
    rolldownOptions: {
      input: { [mode]: mode === "widget" ? "widget/main.ts" : `${mode}/main.tsx` },
      output: {
        entryFileNames: "[name].js",
        assetFileNames: "[name][extname]",
        format: mode === "widget" ? "iife" : "es",
      },
      checks: { moduleLevelDirective: false },
    },
  },
}));
