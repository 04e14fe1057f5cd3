Attribute VB_Name = "Relinking"
' Binds the formulas of a workbook that has just opened to this add-in. It never starts Python.
Option Explicit
Option Private Module

Private Const MOST_TRIES As Long = 3

' Each entry is a workbook's name and how often it has been tried.
Private waiting As Collection
Private described As Boolean

Public Sub Welcome(ByVal book As Workbook)
    Enlist book.Name, 0
    ServeWhenIdle
End Sub

Private Sub Enlist(ByVal bookName As String, ByVal tries As Long)
    If waiting Is Nothing Then Set waiting = New Collection
    waiting.Add Array(bookName, tries)
End Sub

' The object model is unreliable while Protected View closes. What fails waits for the next activation.
Public Sub ServeWhenIdle()
    If waiting Is Nothing Then Exit Sub
    On Error Resume Next
    Application.OnTime Now, "'" & ThisWorkbook.Name & "'!ServeWaiting"
End Sub

Public Sub ServeWaiting()
    Dim entries As Collection, entry As Variant
    Set entries = waiting
    Set waiting = Nothing
    If entries Is Nothing Then Exit Sub
    For Each entry In entries
        Serve entry(0), entry(1) + 1
    Next entry
    On Error Resume Next
    ' MacroOptions fails while no workbook is visible.
    If described Or ActiveWorkbook Is Nothing Then Exit Sub
    Err.Clear
    DescribeFunctions
    described = (Err.Number = 0)
End Sub

Private Sub Serve(ByVal bookName As String, ByVal tries As Long)
    Dim book As Workbook, trouble As String
    ' It may have closed again.
    On Error Resume Next
    Set book = Workbooks(bookName)
    If book Is Nothing Then Exit Sub
    trouble = Relink(book)
    If trouble = "" Then Exit Sub
    If tries < MOST_TRIES Then
        Enlist bookName, tries
        ServeLater
    Else
        Tell "DataSmart XL could not connect to the formulas in " & bookName & ", so any of its own may show " & _
            "#NAME?. Close the workbook and open it again." & vbLf & vbLf & trouble, vbExclamation
    End If
End Sub

' The activation may have passed already.
Private Sub ServeLater()
    Application.OnTime Now + TimeSerial(0, 0, 2), "'" & ThisWorkbook.Name & "'!ServeWaiting"
End Sub

' Calc and the command line save bare names, which Excel binds when the formula is entered. A workbook that
' has the link needs that only if one of our formulas shows #NAME?. Returns what went wrong, if anything.
Public Function Relink(ByVal book As Workbook) As String
    Dim bound As Boolean, wasSaved As Boolean, events As Boolean
    events = Application.EnableEvents
    On Error GoTo failed
    If book.IsAddin Then Exit Function
    wasSaved = book.Saved
    Application.EnableEvents = False
    bound = Repointed(book)
    If bound Then bound = Not ShowsNameError(OurFormulas(book, xlErrors))
    If Not bound Then ReenterAll OurFormulas(book, xlErrors + xlLogical + xlNumbers + xlTextValues)
    If wasSaved Then book.Saved = True
    GoTo finished
failed:
    Relink = "Error " & Err.Number & ": " & Err.Description
finished:
    Application.EnableEvents = events
End Function

' Excel stores the add-in's path in a workbook, and the path differs from machine to machine.
Private Function Repointed(ByVal book As Workbook) As Boolean
    Dim sources As Variant, source As Variant, fileName As String
    sources = book.LinkSources(xlExcelLinks)
    If Not IsArray(sources) Then Exit Function
    For Each source In sources
        fileName = Mid$(source, InStrRev(Replace(source, "/", "\"), "\") + 1)
        If StrComp(fileName, ThisWorkbook.Name, vbTextCompare) = 0 Then
            Repointed = True
            If StrComp(source, ThisWorkbook.FullName, vbTextCompare) <> 0 Then
                book.ChangeLink source, ThisWorkbook.FullName, xlLinkTypeExcelLinks
            End If
        End If
    Next source
End Function

Private Function ShowsNameError(ByVal formulas As Collection) As Boolean
    Dim cell As Variant
    For Each cell In formulas
        If CLng(cell.Value2) = xlErrName Then ShowsNameError = True
    Next cell
End Function

Private Function OurFormulas(ByVal book As Workbook, ByVal results As Long) As Collection
    Dim sheet As Worksheet, found As Collection
    Set found = New Collection
    ' SpecialCells raises an error when it finds nothing.
    On Error Resume Next
    For Each sheet In book.Worksheets
        If Not sheet.ProtectContents Then Gather sheet.Cells.SpecialCells(xlCellTypeFormulas, results), found
    Next sheet
    Set OurFormulas = found
End Function

' Every workbook that opens waits for this. In R1C1 form a formula filled down or across is one text,
' so it is searched once.
Private Sub Gather(ByVal formulas As Range, ByVal found As Collection)
    Dim area As Range, texts As Variant, ours As Collection
    Dim r As Long, c As Long, seen() As String, wanted() As Boolean
    Set ours = FunctionNames()
    For Each area In formulas.Areas
        texts = AsGrid(area.FormulaR1C1)
        ReDim seen(0 To UBound(texts, 1))
        ReDim wanted(0 To UBound(texts, 1))
        For c = 1 To UBound(texts, 2)
            For r = 1 To UBound(texts, 1)
                If texts(r, c) <> seen(r) Then
                    seen(r) = texts(r, c)
                    If seen(r) = seen(r - 1) Then wanted(r) = wanted(r - 1) Else wanted(r) = CallsAny(seen(r), ours)
                End If
                If wanted(r) Then found.Add area.Cells(r, c)
            Next r
        Next c
    Next area
End Sub

Public Function AsGrid(contents As Variant) As Variant
    Dim lone(1 To 1, 1 To 1) As Variant
    If IsArray(contents) Then
        AsGrid = contents
    Else
        lone(1, 1) = contents
        AsGrid = lone
    End If
End Function

Private Function CallsAny(ByVal expression As String, ByVal ours As Collection) As Boolean
    Dim functionName As Variant, at As Long
    expression = " " & UCase$(expression)
    For Each functionName In ours
        at = InStr(expression, functionName & "(")
        Do While at > 0 And Not CallsAny
            CallsAny = Not (Mid$(expression, at - 1, 1) Like "[A-Z0-9_!]")
            at = InStr(at + 1, expression, functionName & "(")
        Loop
    Next functionName
End Function

' Otherwise each formula entered would have all that depends on it calculated again.
Private Sub ReenterAll(ByVal formulas As Collection)
    Dim cell As Variant, mode As Long, refusal As String
    If formulas.Count = 0 Then Exit Sub
    mode = Application.Calculation
    Application.Calculation = xlCalculationManual
    ' Whatever one cell does, the mode of calculation must come back.
    On Error Resume Next
    For Each cell In formulas
        Err.Clear
        Reenter cell
        If Err.Number <> 0 Then refusal = Err.Description
    Next cell
    CalculateAndResume mode
    On Error GoTo 0
    If refusal <> "" Then Err.Raise vbObjectError, , refusal
End Sub

Private Sub Reenter(ByVal cell As Object)
    Dim block As Range, lifted As Collection, refusal As String
    Set block = cell
    If cell.HasArray Then Set block = cell.CurrentArray
    If cell.Address <> block.Cells(1, 1).Address Then Exit Sub
    Set lifted = LiftedTextFormat(block)
    refusal = EnterAgain(cell)
    RestoreTextFormat lifted
    If refusal <> "" Then Err.Raise vbObjectError, , refusal
End Sub

' Returns Excel's objection, if it has one.
Private Function EnterAgain(ByVal cell As Object) As String
    On Error GoTo refused
    If cell.HasArray Then
        WriteArray cell.CurrentArray, Bare(cell.Formula)
    ElseIf HasSpills() Then
        If cell.HasFormula Then cell.Formula2 = Bare(cell.Formula2)
    Else
        cell.Formula = Bare(cell.Formula)
    End If
    Exit Function
refused:
    EnterAgain = cell.Address & ": " & Err.Description
End Function

' Excel marks a function that it could not find when the file was saved. Calc saves a call inside a LET,
' which Excel does not need, and which Excel 2016 and 2019 lack.
Private Function Bare(ByVal expression As String) As String
    Const OPENING As String = "=LET(datasmart,"
    Const CLOSING As String = ",IF(ISTEXT(datasmart),datasmart&"""",datasmart))"
    Dim unmarked As String
    Bare = Replace(expression, "_xludf.", "")
    unmarked = Replace(Replace(Bare, "_xlfn.LET(_xlpm.datasmart", "LET(datasmart"), "_xlpm.datasmart", "datasmart")
    If UCase$(Left$(unmarked, Len(OPENING))) <> UCase$(OPENING) Then Exit Function
    If UCase$(Right$(unmarked, Len(CLOSING))) <> UCase$(CLOSING) Then Exit Function
    Bare = "=" & Mid$(unmarked, Len(OPENING) + 1, Len(unmarked) - Len(OPENING) - Len(CLOSING))
End Function
