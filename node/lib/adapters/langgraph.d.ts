// deepagents brings LangGraph with it, and only this is used of that.
declare module "@langchain/langgraph" {
  export function interrupt(value: unknown): unknown;
}
