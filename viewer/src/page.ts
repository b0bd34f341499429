// What `tacho view` has put in the page. Each piece is inflated when it is first asked for.
import type { Profile } from "./model/profile";

export type ProfileName = "main" | "main-inlines" | "base" | "base-inlines";

/** Null if the page has no such piece: there are "-inlines" only for profiles with inlined functions. */
export declare function loadProfile(name: ProfileName): Promise<Profile | null>;
export declare function hasPiece(name: string): boolean;
export declare function loadJson<Shape>(name: string): Promise<Shape | null>;
