import { defineConfig } from "vite";

// Built one after the other, so that the visitors' chat stays one small file that shares nothing with the builder.
export default defineConfig(({ mode }) => ({
  base: "/static/",
  build: {
    outDir: "../callboard/static",
    emptyOutDir: mode === "chat",
    modulePreload: false,
    chunkSizeWarningLimit: 1500,
    rolldownOptions: {
      input: { [mode]: `${mode}/main.tsx` },
      output: { entryFileNames: "[name].js", assetFileNames: "[name][extname]" },
      checks: { moduleLevelDirective: false },
    },
  },
}));
