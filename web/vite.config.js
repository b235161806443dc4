import { frame } from "./plugins/frame.js";
import { manual } from "./plugins/manual.js";
import { project } from "./plugins/project.js";

/** @type {import("vite").UserConfig} */
export default {
  base: "./",
  appType: "mpa",
  plugins: [frame(), project(), manual()],
  build: {
    target: "es2022",
    chunkSizeWarningLimit: 1000,
    rollupOptions: { input: ["index.html", "demo.html", "test.html"] },
  },
};
