import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";

/** The server sends the .gz beside a file to a browser that takes it. */
const gzipped: Plugin = {
  name: "gzipped",
  writeBundle({ dir }, files) {
    for (const name of Object.keys(files))
      writeFileSync(`${dir}/${name}.gz`, gzipSync(readFileSync(`${dir}/${name}`), { level: 9 }));
  },
};

// Built one after the other, so that the widget and the chat each stay one small file that shares nothing with the builder.
export default defineConfig(({ mode }) => ({
  base: "/static/",
  publicDir: mode === "chat" && "public",
  plugins: [gzipped],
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
