import { startWhenLoaded } from "../shared/loading.js";

startWhenLoaded(import("./page.js"));
