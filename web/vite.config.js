export default {
  base: "./",
  build: { target: "es2022", chunkSizeWarningLimit: 1000, rollupOptions: { input: ["index.html", "test.html"] } },
};
