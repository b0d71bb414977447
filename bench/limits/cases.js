// Each case makes an input that is past a limit, reads it, and knows the words of its refusal.
// `input` gives a file's content, or makes something at the path itself.
import { chartCases } from "./charts.js";
import { fileCases } from "./files.js";
import { gitCases } from "./git.js";
import { registryCases } from "./registries.js";
import { renderCases } from "./renders.js";

export const cases = { ...renderCases, ...chartCases, ...registryCases, ...gitCases, ...fileCases };
