// The Share button.

import {createButton} from "../core/controls.js";
import {regions} from "../core/layout.js";
import {copyShareLink} from "./components/share_link.js";

regions.headerActions.append(
  createButton("Share", ({currentTarget}) => copyShareLink(currentTarget), {
    id: "share",
    icon: "link",
    title: "Copy a link to all that you see",
    "aria-haspopup": "dialog",
  }),
);
