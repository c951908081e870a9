# Praat runs this script at start-up. `vtshape install-praat` generates the NAME_menu.praat scripts.
@add_menu: "", 0
@add_menu: "Sound", 1

# Add the commands for a selection of one TextGrid and .count objects of class .class$.
procedure add_menu: .class$, .count
    Add action command: "TextGrid", 1, .class$, .count, "", 0, "Vocal tract -", "", 0, ""
    Add action command: "TextGrid", 1, .class$, .count, "", 0, "To vocal tract objects...",
    ... "Vocal tract -", 1, "objects_menu.praat"
    Add action command: "TextGrid", 1, .class$, .count, "", 0, "To VocalTract at time...",
    ... "To vocal tract objects...", 1, "slice_menu.praat"
    Add action command: "TextGrid", 1, .class$, .count, "", 0, "Draw vocal tract...",
    ... "To VocalTract at time...", 1, "draw_menu.praat"
endproc
