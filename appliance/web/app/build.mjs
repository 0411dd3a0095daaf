// Bundles the page into the folder given as the argument, or ../static, with the licences of what went into it.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const out = process.argv[2] ?? "../static";

/** MQTT.js comes with its own dependencies already bundled, so every package that runs is listed. */
function licences() {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  return Object.entries(packages)
    .filter(([folder, entry]) => folder && !entry.dev && !/esbuild|@types/.test(folder) && existsSync(folder))
    .map(([folder, entry]) => {
      const files = readdirSync(folder).filter((name) => /^licen[cs]e/i.test(name));
      const texts = files.map((name) => readFileSync(join(folder, name), "utf8"));
      return [`${folder.split("node_modules/").pop()} ${entry.version} (${entry.license})`, ...texts].join("\n\n");
    })
    .join(`\n${"=".repeat(80)}\n`);
}

rmSync(out, { recursive: true, force: true });
await build({
  entryPoints: { page: "src/main.tsx", style: "src/style.css" },
  outdir: out,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["es2022", "safari16"],
  legalComments: "eof",
});
cpSync("src/icon.svg", join(out, "icon.svg"));
writeFileSync(join(out, "licences.txt"), licences());
cpSync("src/index.html", join(out, "index.html"));
