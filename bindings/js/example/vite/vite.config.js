import spirvGroup from "spirv-group/vite";

export default {
  plugins: [spirvGroup()],
  build: { lib: { entry: "shaders.js", formats: ["es"], fileName: "shaders" } },
};
