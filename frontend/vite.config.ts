import { defineConfig } from "vite";

export default defineConfig({
  base: "/static/",
  build: {
    outDir: "../callboard/static",
    emptyOutDir: true,
    modulePreload: false,
    rolldownOptions: {
      input: { chat: "chat/main.tsx" },
      output: { entryFileNames: "[name].js", assetFileNames: "[name][extname]" },
    },
  },
});
