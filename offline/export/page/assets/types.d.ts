// The data that strobo writes into the page, and the types that its modules share. Only the type checker reads this.
// An amount is in seconds, bytes or a count, as its metric's unit says. A function is an index into Profile.functions.

/** The offset and the length of a list of numbers in Profile.packed. */
type Packed = [offset: number, count: number];

interface Profile {
  summary: Summary;
  command: CommandData;
  functions: ProfiledFunction[];
  activities: { name: string; waits: boolean; works: boolean; share: number }[];
  owners: { rows: OwnerRow[]; hosts: string[]; severalSteps: boolean };
  /** The seconds at which the columns of time begin, and at which the last ends. */
  edges: number[];
  joinsSlices: boolean;
  time: CubeData;
  events: EventData[];
  stacks: StacksData;
  sourceFiles: { title: string; text: [line: number, text: string][] }[];
  derived: Record<Frames, { heading: string; cells: [id: number, value: number, text: string][] }[]>;
  assembly: { listings: Listing[]; note: string; cube?: CubeData };
  loops: { all: LoopTable; own: LoopTable | null } | null;
  files: {
    names: string[];
    knowsRest: boolean;
    hasLowerBounds: boolean;
    mixedUp: number[];
    cubes: Record<string, CubeData>;
  } | null;
  memory: { limit: { bytes: number; label: string } | null } | null;
  matrix: { steps: MatrixStep[]; cube: CubeData } | null;
  packed: string;
}

type Frames = "own" | "all";
type Unit = "seconds" | "count" | "bytes";

interface Summary {
  program: string;
  figures: [label: string, text: string][];
  findings: Finding[];
  whyNoFindings: string;
  lines: { kind: "fact" | "insight" | "note" | "warning"; label: string; text: string }[];
}

interface Finding {
  title: string;
  text: string;
  advice: string;
  function: string;
  line: number;
  measures: string[];
  step: number | null;
  ranks: number[];
  threads: number[];
  since: number;
}

/** The options that the page was made with. */
interface CommandData {
  profile: string;
  arguments: string[];
  step: string;
  ranks: string;
  threads: string;
  time: string;
  filtersPlaces: boolean;
  hasActivities: boolean;
  wallByDefault: boolean;
  measure: string;
  frames: Frames;
}

interface ProfiledFunction {
  name: string;
  fullName?: string;
  /** Set where the name has been made the full one, to tell it from another's. */
  shortName?: string;
  module: string;
  frame: string;
  kind: string;
  hidesCallers?: boolean;
}

interface Thread {
  id: number;
  name: string;
  openmp?: number;
  main?: boolean;
  helper?: boolean;
  worker?: boolean;
}

/** For each sampled second, as in analysis/tally.h. */
type Doubts = [doubtful: number, coarse: number, ticks: number, queued: number, signals: number];
/** A missing rank has no host. */
type OwnerRow = [
  step: number | null,
  rank: number | null,
  family: number,
  host?: number,
  doubts?: Doubts | null,
  thread?: Thread,
];

/** The layer that needs the fewest cells comes first. cube.cpp writes them. */
type CubeData = LayerData[] | null;
interface LayerData {
  byOwner: boolean;
  byColumn: boolean;
  unit: number;
  rounded: boolean;
  trimmed: boolean;
  counts: Packed;
  keys: Packed;
  amounts: Packed;
  weights: Packed;
}

interface EventData {
  name: string;
  unit: Unit;
  isLevel: boolean;
  byDeltas: boolean;
  estimated: boolean;
  isFaults: boolean;
  openTotal: boolean;
  inTable: boolean;
  /** Indexes of owners. */
  unmeasured: number[];
  cube: CubeData;
}

/** Its lists are by key. */
interface StacksData extends Record<Frames | "codes" | "kinds" | "activities" | "flags", Packed> {
  trees: Record<Frames, Record<"parents" | "functions" | "files" | "lines", Packed>>;
  kindNames: string[];
  hasCallers: boolean;
}

/** The share is of its listing's CPU time in the whole page. A function that is not listed is -1. */
type ListedInstruction = [
  address: number,
  share: number,
  line: number,
  inlined: number,
  inlinedLine: number,
  loop: string,
  text: string,
];
interface Listing {
  holder: number;
  /** The holder, those inlined into it, and its loops. */
  functions: number[];
  rows: ListedInstruction[];
  firstKey: number;
  leftOut: number;
  /** Why its loops are not known. */
  problem: string;
}

type LoopRow = Record<"name" | "function" | "module" | "in" | "line" | "depth" | "vector" | "bits" | "holds", string> &
  Pick<ProfiledFunction, "fullName" | "shortName">;

interface LoopTable {
  rows: LoopRow[];
  /** The loop that an instruction is in, or -1, and then all that its stack passes through. */
  keys: number[][];
  cube: CubeData;
}

interface MatrixStep {
  step: number | null;
  ranks: number;
  /** How many neighbouring ranks share a row and a column. */
  width: number;
  /** By sender: whether all its ranks counted their bytes. */
  measured: boolean[];
  /** Bytes that were sent to no one rank. */
  unpaired: number;
}

/** The items from `first` up to, and without, `end`. */
interface Span {
  first: number;
  end: number;
}

/** Some owners in a span of columns. */
interface Part extends Span {
  owners: number[];
  /** Set where the owners are whole steps. */
  groups?: number[];
  /** Whether the sleep of helper threads counts. */
  helpers?: boolean;
}

/** `squares` is the sum of the squared weights of the amount's samples. */
type Visit = (key: number, amount: number, squares: number, guessed?: number) => void;
