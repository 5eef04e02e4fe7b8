/** A workspace with a skill, an agent and a wrong agent file. */
export const WORKFLOW_FILES = {
  ".harness/skills/paint/SKILL.md": "---\nname: paint\ndescription: Paints a wall\n---\nAlways sand first.\n",
  ".harness/agents/painter.yaml":
    "kind: Harness\nname: painter\ndisplayName: Painter\ninstructions:\n  agent: Wear overalls.\n",
  ".harness/agents/wrong.yaml": "kind: Harness\nname: wrong\ncolour: red\n",
};
