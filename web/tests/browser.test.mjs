// The tests that need Chromium. They are one process, so that they share a browser.
// Run them in web/, after a build.

import "./browser/running.mjs";
import "./browser/editing.mjs";
import "./browser/test-page.mjs";
import "./browser/demo.mjs";
